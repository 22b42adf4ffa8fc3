#include "compiler/diagnostics.hpp"

#include "model/arch.hpp"
#include "model/name.hpp"
#include "model/settle.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace kb {

namespace {

Error mixed_output() {
  return Error(
      "the output of two compiles is mixed here, and a 'Used' line does not say whose it is; build with "
      "Ninja, `make --output-sync` or one job");
}

/// ptxas leaves out the cumulative stack when it is zero or unknown, and always before 12.4. A whole
/// program's frame already holds its callees', unless they recurse and so have frames of their own.
void infer_stack(Kernel& kernel, bool separate) {
  const auto has_frame = [](const Callee& callee) { return callee.stack_frame != 0; };
  if (!kernel.cumulative_stack && !kernel.linked && !separate &&
      std::ranges::none_of(kernel.callees, has_frame)) {
    kernel.cumulative_stack = kernel.stack_frame;
  }
}

void attach_advisories(Report& report, Measurements& result) {
  std::unordered_multimap<std::string_view, Kernel*> owners;
  for (Kernel& kernel : result.kernels) {
    owners.emplace(kernel.symbol, &kernel);
    for (const Callee& callee : kernel.callees) {
      owners.emplace(callee.symbol, &kernel);
    }
  }
  for (auto& [symbol, advisory] : report.advisories) {
    auto [owner, end] = owners.equal_range(symbol);
    if (owner == end || owner->second->is_function) {
      result.advisories.push_back({"", result.kernels.empty() ? "" : result.kernels[0].arch, advisory});
      continue;
    }
    for (; owner != end; ++owner) {
      owner->second->advisories.push_back(advisory);
    }
  }
}

} // namespace

bool ReportReader::read(const DiagnosticLine& line) {
  using enum DiagnosticLine::Kind;
  switch (line.kind) {
  case module:
    if (!m_entry || m_interrupted) {
      flush();
      m_started = true;
      m_report.from_linker = line.from_linker;
      m_report.advisories = std::exchange(m_early_advisories, {});
    }
    return true;
  case entry:
    begin_entry(line);
    return true;
  case properties:
    read_properties(line);
    return true;
  case frame:
    return read_frame(line);
  case usage:
    return read_usage(line);
  case compile_time:
    // From 12.9, a function compiled on its own has a time of its own.
    if (!m_report.functions.empty() && !m_entry) {
      m_report.functions.back().called = false;
    }
    return true;
  case advisory: {
    const std::size_t close = std::min(line.text.find(')'), line.text.size() - 1);
    m_early_advisories.emplace_back(line.symbol, Advisory{std::string(line.text.substr(1, close - 1)),
                                                          std::string(trim(line.text.substr(close + 1)))});
    return false;
  }
  case unbounded:
    m_unbounded.emplace_back(line.symbol);
    return false;
  case unknown:
    if (!m_entry && (contains(line.text, "egisters") || line.text.starts_with("Compiling")) &&
        m_report.unmeasured.empty()) {
      m_report.unmeasured.push_back(
          {"", "", "a report in a form that we do not know; a newer kernel-budget may"});
    }
    [[fallthrough]];
  case failure:
    m_interrupted = true;
    return false;
  case remark:
    return true;
  case spill_warning:
  case foreign:
    return false;
  }
  return false;
}

void ReportReader::begin_entry(const DiagnosticLine& line) {
  if (m_entry && !m_interrupted) {
    throw mixed_output();
  }
  abandon_entry();
  // Old toolkits print no "gmem" line between two runs.
  if (m_report.from_linker != line.from_linker || m_report.functions.size() >= 65536) {
    flush();
    m_report.from_linker = line.from_linker;
  }
  std::ranges::move(std::exchange(m_early_advisories, {}), std::back_inserter(m_report.advisories));
  m_entry = m_report.functions.size();
  m_seen_kernel = true;
  m_interrupted = false;
  Kernel& kernel = m_report.functions.emplace_back();
  kernel.symbol = line.symbol;
  kernel.arch = line.arch;
  kernel.linked = line.from_linker;
}

void ReportReader::read_properties(const DiagnosticLine& line) {
  if (line.from_linker) {
    begin_entry(line);
    return;
  }
  m_frame_missed = m_function.has_value();
  if (m_entry && m_report.functions[*m_entry].symbol == line.symbol) {
    m_function = m_entry;
    return;
  }
  if (m_report.from_linker && !m_entry) {
    flush();
  }
  m_standalone = m_standalone || (m_started && !m_seen_kernel);
  m_function = m_report.functions.size();
  Kernel& function = m_report.functions.emplace_back();
  function.symbol = line.symbol;
  function.is_function = true;
  function.called = m_seen_kernel && !m_standalone;
}

bool ReportReader::read_frame(const DiagnosticLine& line) {
  if (!m_function) {
    if (m_frame_missed) {
      throw mixed_output();
    }
    return false;
  }
  read_fields(line.text, m_report.functions[*std::exchange(m_function, std::nullopt)]);
  return true;
}

bool ReportReader::read_usage(const DiagnosticLine& line) {
  m_function.reset();
  if (!m_entry) {
    m_report.unmeasured.push_back({"", std::string(line.arch), "figures whose kernel's name is cut off"});
    return true;
  }
  Kernel& kernel = m_report.functions[*m_entry];
  kernel.shared_memory = 0;
  kernel.constant_memory.emplace();
  read_fields(line.text, kernel);
  if (!kernel.registers) {
    abandon_entry();
    return false;
  }
  if (kernel.linked) {
    kernel.barriers.reset(); // nvlink 13.2 prints 1 or 6 for kernels that have none.
    remove_shared_reserve(kernel);
    if (std::erase(m_unbounded, kernel.symbol) > 0) {
      kernel.cumulative_stack.reset();
    }
  } else if (!kernel.local_memory && !kernel.stack_frame && parse_arch(kernel.arch) < Arch{20}) {
    kernel.local_memory = 0; // Before sm_20 there was no stack, and lmem was left out when zero.
  }
  m_entry.reset();
  return true;
}

void ReportReader::abandon_entry() {
  if (m_entry) {
    const Kernel& kernel = m_report.functions[*m_entry];
    m_report.unmeasured.push_back({"", kernel.arch,
                                   sprint("the report on {} is cut off or in a form that we do not know",
                                          short_name(demangle(kernel.symbol)))});
    m_report.functions.resize(*m_entry);
    m_entry.reset();
    m_function.reset();
    m_seen_kernel = false;
  }
}

void ReportReader::flush() {
  abandon_entry();
  if (m_started || !m_report.functions.empty() || !m_report.unmeasured.empty() ||
      !m_report.advisories.empty()) {
    m_sink(std::move(m_report));
  }
  m_report = {};
  m_function.reset();
  m_started = m_seen_kernel = m_standalone = m_frame_missed = false;
  if (m_unbounded.size() > 4096) {
    m_unbounded.erase(m_unbounded.begin(), m_unbounded.end() - 4096);
  }
}

void ReportReader::finish() {
  std::ranges::move(std::exchange(m_early_advisories, {}), std::back_inserter(m_report.advisories));
  flush();
}

std::vector<Report> reports_in_output(std::string_view output) {
  std::vector<Report> reports;
  ReportReader reader([&](Report&& report) { reports.push_back(std::move(report)); });
  for (const std::string_view line : split(output, '\n')) {
    reader.read(parse_diagnostic_line(line));
  }
  reader.finish();
  return reports;
}

Measurements resolve_report(Report&& report, bool separate) {
  Measurements result{.kernels = std::move(report.functions), .unmeasured = std::move(report.unmeasured)};
  separate = separate ||
             std::ranges::any_of(result.kernels, [](const Kernel& k) { return k.is_function && !k.called; });
  const auto first_kernel = std::ranges::find(result.kernels, false, &Kernel::is_function);
  Kernel* caller = nullptr;
  for (Kernel& function : result.kernels) {
    if (!function.is_function) {
      caller = &function;
      continue;
    }
    function.called = function.called && !separate && caller != nullptr;
    if (function.called) {
      caller->callees.push_back(
          {function.symbol, function.spill_stores, function.spill_loads, function.stack_frame});
    } else if (first_kernel != result.kernels.end()) {
      function.arch = first_kernel->arch;
    }
  }
  std::erase_if(result.kernels, [](const Kernel& function) { return function.called; });
  for (Kernel& kernel : result.kernels) {
    infer_stack(kernel, separate);
  }
  if (!report.advisories.empty()) {
    attach_advisories(report, result);
  }
  return result;
}

} // namespace kb
