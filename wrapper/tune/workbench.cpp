#include "tune/workbench.hpp"

#include "compiler/measure.hpp"
#include "model/measurements.hpp"
#include "model/name.hpp"
#include "model/settle.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr const char* k_ptx_name = "kernel.ptx";
constexpr std::size_t k_max_ptx_bytes = 2048 * k_mib;
constexpr std::size_t k_longest_entry = 65536; // It has to fit in nvcc's shell command.

/// Whether the next compile of the source will give the kernel that symbol again.
bool is_repeatable(std::string_view symbol) {
  return !contains(symbol, "_GLOBAL__N_") && !contains(symbol, "_INTERNAL_") &&
         !contains(symbol, "__nv_static_");
}

} // namespace

Argv Workbench::ptx_command() const {
  Argv command = m_replayer.source_command();
  command.insert(command.end(), {"-ptx", "-o", m_replayer.directory() / k_ptx_name});
  return command;
}

void Workbench::make_ptx() {
  if (const Captured result = m_replayer.run(ptx_command()); !result.exit.ok()) {
    throw Error("{} does not compile here: {}", display_path(replay().source),
                first_complaint(result.both()));
  }
  m_ptx = read_file(m_replayer.directory() / k_ptx_name, k_max_ptx_bytes);
  const auto entry = find_entry(m_ptx, m_kernel);
  if (!entry) {
    throw Error("{} no longer defines {}; build it again first", display_path(replay().source),
                printable(short_name(m_kernel.name)));
  }
  m_entry = *entry;
}

Trial Workbench::run_trial(bool from_source, const Argv& extra, const std::string& output) const {
  Argv command = from_source ? m_replayer.source_command() : m_replayer.ptx_input_command();
  command.insert(command.end(), extra.begin(), extra.end());
  command.insert(command.end(), {"-code=" + m_kernel.arch, "-cubin", "-o", output, "-Xptxas=-v"});
  const std::string& symbol = m_entry.symbol;
  if (!replay().relocatable && (!from_source || is_repeatable(symbol)) && symbol.size() < k_longest_entry &&
      std::ranges::all_of(symbol, is_word)) {
    command.push_back("-Xptxas=--entry=" + symbol);
  }
  const Captured result = m_replayer.run(command);
  if (!result.exit.ok()) {
    return {.problem = first_complaint(result.both())};
  }
  const Invocation invocation = parse_invocation(
      {.compiler = command.front(), .arguments = {command.begin() + 1, command.end()}, .tool = Tool::nvcc},
      m_replayer.directory());
  Measurements found = std::move(measure(invocation, reports_in_output(result.both())).at(0));
  settle(found);
  name_kernels(found);
  auto kernel = std::ranges::find(found.kernels, symbol, &Kernel::symbol);
  if (kernel == found.kernels.end()) {
    kernel = std::ranges::find(found.kernels, identity(m_kernel.name),
                               [](const Kernel& each) { return identity(each.name); });
  }
  return kernel == found.kernels.end() || !kernel->registers ? Trial{.problem = "ptxas did not report on it"}
                                                             : Trial{std::move(*kernel)};
}

Trial Workbench::assemble(const CapAttribute& attribute) const {
  const std::string name = sprint("cap{}", attribute.cap);
  const fs::path input = m_replayer.directory() / (name + ".ptx");
  write_file(input, with_attribute(m_ptx, m_entry, attribute));
  Trial trial = run_trial(false, {input}, name + ".cubin");
  remove_file(input);
  return trial;
}

Trial Workbench::assemble_unchanged() const {
  return run_trial(false, {m_replayer.directory() / k_ptx_name}, "unchanged.cubin");
}

Trial Workbench::compile(const CapAttribute& attribute) const {
  const std::string name = sprint("confirm{}", attribute.cap);
  const fs::path header = m_replayer.directory() / (name + ".h");
  write_file(header, attribute.header());
  Argv extra{"-include", header};
  if (attribute.form == CapAttribute::Form::flag) {
    extra.push_back(attribute.text());
  }
  return run_trial(true, extra, name + ".cubin");
}

Trial Workbench::compile_with_fast_math() const {
  return run_trial(true, {"--use_fast_math"}, "fast_math.cubin");
}

} // namespace kb
