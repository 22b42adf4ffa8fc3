#include "compiler/build_log.hpp"

#include "model/name.hpp"
#include "model/settle.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

/// Undoes what terminals, browsers and forums do to text: colour codes, curly quotes and no-break spaces.
void clean_line(std::string_view text, std::string& line) {
  line.clear();
  while (!text.empty()) {
    if (consume(text, "\x1b[")) {
      const auto* last = std::ranges::find_if(text, [](char c) { return c >= '@' && c <= '~'; });
      text.remove_prefix(std::min(static_cast<std::size_t>(last - text.begin()) + 1, text.size()));
    } else if (consume(text, "‘") || consume(text, "’")) {
      line += '\'';
    } else if (consume(text, "\xC2\xA0")) {
      line += ' ';
    } else {
      line += text[0];
      text.remove_prefix(1);
    }
  }
}

bool needs_cleaning(std::string_view text) {
  return text.find('\x1b') != std::string_view::npos || text.find('\xE2') != std::string_view::npos ||
         text.find('\xC2') != std::string_view::npos;
}

std::int64_t stream_of(std::string_view prefix) {
  const std::size_t end = prefix.find('>');
  if (end == std::string_view::npos) {
    return 0;
  }
  const std::size_t start = prefix.substr(0, end).find_last_not_of("0123456789") + 1;
  const bool in_time = start > 0 && !is_blank(prefix[start - 1]); // "12:00:01>"
  return in_time ? 0 : parse_integer(prefix.substr(start, end - start)).value_or(0) % 4096;
}

void add_to_key(std::string& key, std::initializer_list<Figure> figures) {
  for (const Figure& figure : figures) {
    const std::int64_t value = figure.value_or(-1);
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
}

void make_key(const Kernel& kernel, std::string& key) {
  key.assign(kernel.symbol).append(kernel.arch);
  add_to_key(key, {kernel.registers, kernel.spill_stores, kernel.spill_loads, kernel.stack_frame,
                   kernel.cumulative_stack, kernel.shared_memory, kernel.local_memory, kernel.barriers,
                   kernel.linked ? 1 : 0, std::ssize(kernel.advisories)});
  for (const Callee& callee : kernel.callees) {
    add_to_key(key, {callee.spill_stores, callee.spill_loads, callee.stack_frame});
  }
  if (kernel.constant_memory) {
    for (const auto& [bank, bytes] : *kernel.constant_memory) {
      add_to_key(key, {bank, bytes});
    }
  }
}

} // namespace

LogReader::LogReader(std::string name)
    : m_name(std::move(name)),
      m_lines(k_max_line, [this](std::string_view text, bool whole) { read_line(text, whole); }) {}

void LogReader::feed(std::string_view bytes) {
  if (std::exchange(m_at_start, false)) {
    require_utf8(bytes, m_name);
    bytes = without_bom(bytes);
  }
  m_needs_cleaning = needs_cleaning(bytes) || needs_cleaning(m_lines.pending());
  m_lines.feed(bytes);
}

void LogReader::read_line(std::string_view text, bool whole) {
  try {
    if (!whole) {
      throw Error("a line is longer than the limit of {} MiB; is this a build log?", k_max_line >> 20);
    }
    if (m_needs_cleaning && needs_cleaning(text)) {
      clean_line(text, m_scratch);
      text = m_scratch;
    }
    // Old Macs end lines with a carriage return alone, and so do progress bars.
    while (!text.empty()) {
      const std::size_t end = std::min(text.find('\r'), text.size() - 1) + 1;
      const DiagnosticLine line = parse_diagnostic_line(text.substr(0, end));
      text.remove_prefix(end);
      if (line.kind == DiagnosticLine::Kind::spill_warning) {
        m_said_to_spill.emplace(line.symbol);
      } else if (line.kind != DiagnosticLine::Kind::foreign) {
        const auto sink = [this](Report&& report) { keep(std::move(report)); };
        m_streams.try_emplace(stream_of(line.prefix), sink).first->second.read(line);
      }
    }
  } catch (const Error& error) {
    throw Error("{}:{}: {}", m_name, m_line_number, error.what());
  }
  ++m_line_number;
}

void LogReader::keep(Report&& report) {
  Measurements found = resolve_report(std::move(report), false);
  std::string key;
  for (Kernel& kernel : found.kernels) {
    make_key(kernel, key);
    if (m_seen.insert(key).second) {
      m_result.kernels.push_back(std::move(kernel));
    }
  }
  for (Unmeasured& gap : found.unmeasured) {
    if (m_seen.insert(gap.arch + gap.reason).second) {
      m_result.unmeasured.push_back(std::move(gap));
    }
  }
  for (FileAdvisory& remark : found.advisories) {
    if (m_seen.insert(remark.arch + remark.advisory.text).second) {
      m_result.advisories.push_back(std::move(remark));
    }
  }
}

Measurements LogReader::finish() {
  m_lines.finish();
  for (auto& [number, stream] : m_streams) {
    stream.finish();
  }
  // A log does not say which code is relocatable: any kernel that nvlink names again was.
  for (Kernel& kernel : m_result.kernels) {
    kernel.provisional = !kernel.linked;
  }
  settle(m_result);
  const bool function_spills = std::ranges::any_of(
      m_result.kernels, [](const Kernel& k) { return k.is_function && k.spill_stores > 0; });
  for (Kernel& kernel : m_result.kernels) {
    kernel.provisional = false;
    // Nor does it say who calls whom: a linked kernel with stack beyond its own frame may call that function.
    kernel.spills_lower_bound =
        function_spills && kernel.linked && kernel.cumulative_stack != kernel.stack_frame;
    m_said_to_spill.erase(kernel.symbol);
    for (const Callee& callee : kernel.callees) {
      m_said_to_spill.erase(callee.symbol);
    }
  }
  for (const std::string& symbol : m_said_to_spill) {
    m_result.unmeasured.push_back(
        {"", "",
         sprint("ptxas warns that {} spills, but gives no figures; build it with -Xptxas -v",
                short_name(demangle(symbol)))});
  }
  return std::move(m_result);
}

} // namespace kb
