#include "cli/build_messages.hpp"
#include "cli/commands.hpp"
#include "cli/settings.hpp"
#include "sys/error.hpp"
#include "wrap/compile.hpp"

namespace kb {

namespace {

/// Set for the compiler, so that a second wrapper further in only forwards. It counts them, to catch a loop.
constexpr const char* k_depth_variable = "KERNEL_BUDGET_DEPTH";
constexpr std::int64_t k_max_depth = 8;

std::int64_t wrapper_depth() {
  return parse_integer(environment(k_depth_variable)).value_or(0);
}

fs::path budget_for(const Options& options, const Invocation& invocation,
                    const std::optional<ModuleSettings>& module, Mode mode) {
  if (module && !options.budget) {
    return module->budget;
  }
  const fs::path named = named_budget(options, mode == Mode::off).value;
  const std::vector<fs::path>& sources = invocation.outputs[0].sources;
  // An object lies near its source often enough, and a link has nothing better.
  return named.empty() ? nearest_budget(sources.empty() ? invocation.outputs[0].path : sources[0]).value
                       : named;
}

int wrap(const Options& options, Launch launch) {
  const std::int64_t depth = wrapper_depth();
  if (depth >= k_max_depth) {
    throw Error("{} leads back to kernel-budget; set KERNEL_BUDGET_NVCC to the toolkit's own bin/nvcc",
                launch.compiler);
  }
  if (launch.tool == Tool::other) {
    become(launch.argv());
  }
  setenv(k_depth_variable, std::to_string(depth + 1).c_str(), 1);
  const std::optional<ModuleSettings> module = module_of(options);
  const Mode mode = choose_mode(options, module).value;
  // The module must be able to leave `off` later, so its commands still get their trigger.
  if (depth > 0 || (mode == Mode::off && !module)) {
    become(launch.argv());
  }
  const Invocation invocation = parse_invocation(std::move(launch), fs::current_path(), extra_flags());
  if (!invocation.measures()) {
    become(invocation.launch.argv());
  }
  const WrapSettings settings{
      .mode = mode,
      .budget = budget_for(options, invocation, module, mode),
      .variant = choose_variant(options).value,
      .may_compile_for_lines = may_compile_for_lines(options),
      .module = module,
      .trigger = module ? module->trigger(module_target(options), module_configuration(options)) : ""};
  const WrapResult result = run_wrapped(invocation, settings, build_messages());
  if (result.compiler.signal != 0) {
    die_by(result.compiler.signal);
  }
  return result.passes ? result.compiler.code : k_violation;
}

} // namespace

int run_wrap(const Options& options, const Argv& command) {
  Launch launch = split_launch(command);
  if (launch.tool == Tool::nvcc) {
    const std::vector<fs::path> programs = find_programs(launch.compiler);
    if (programs.empty() ? launch.compiler == "nvcc" : is_wrapper(programs.front())) {
      launch.compiler = real_nvcc(wrapper_depth() > 0);
    }
  }
  return wrap(options, std::move(launch));
}

int run_drop_in(const Argv& command) {
  return wrap({}, {{}, real_nvcc(wrapper_depth() > 0), {command.begin() + 1, command.end()}, Tool::nvcc});
}

} // namespace kb
