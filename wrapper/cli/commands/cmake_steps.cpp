#include "cli/build_messages.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/session.hpp"
#include "cli/settings.hpp"
#include "report/diagnostics.hpp"
#include "sys/error.hpp"
#include "wrap/recheck.hpp"
#include "wrap/whole_build.hpp"

#include <unistd.h>

#include <algorithm>

// The two steps that the CMake module adds to a build.

namespace kb {

namespace {

ModuleSettings required_module(const Options& options) {
  const auto module = module_of(options);
  if (!module) {
    throw Error("this command is a step of the CMake module");
  }
  return *module;
}

int run_cmake_recheck(const Options& options) {
  const ModuleSettings module = required_module(options);
  const std::string configuration = module_configuration(options);
  const Mode mode = choose_mode(options, module).value;
  recheck_build(module, configuration, mode, build_messages());
  return k_within_budget;
}

int run_cmake_finish(const Options& options) {
  const ModuleSettings module = required_module(options);
  const Mode mode = choose_mode(options, module).value;
  if (mode == Mode::record || mode == Mode::off || !is_file(module.budget)) {
    return k_within_budget;
  }
  Options plain{.variant = module_configuration(options), .cmake_build = options.cmake_build};
  plain.variant = plain.variant->empty() || module.variants.size() == 1 ? std::nullopt : plain.variant;
  const std::vector<std::string> names{module.build};
  RawInputs inputs = read_named_inputs(plain, names);
  Gate gate(module.budget, Mode::error, module);
  const SaidByCommands said(inputs.records, gate);
  Session session = make_session(plain, names, std::move(inputs), module.budget);
  session.context.terminal = terminal_of(STDERR_FILENO);
  const std::optional<Baseline>& baseline = session.baseline.get();
  Verdict verdict = session.verdict(baseline, session.judge_options(plain, baseline));
  std::erase_if(verdict.findings, [&](const Finding& finding) { return !said.leaves(finding); });
  for (Finding& finding : verdict.findings) {
    finding.is_error = finding.is_violation() && mode == Mode::error && finding.kernel != nullptr;
  }
  print_error(render_diagnostics(verdict.findings, session.context));
  return std::ranges::any_of(verdict.findings, &Finding::is_error) ? k_violation : k_within_budget;
}

} // namespace

extern const Command k_cmake_recheck_command{
    .name = "cmake-recheck",
    .options = "cmake-build cmake-target",
    .run = run_cmake_recheck,
};

extern const Command k_cmake_finish_command{
    .name = "cmake-finish",
    .options = "cmake-build cmake-target",
    .run = run_cmake_finish,
};

} // namespace kb
