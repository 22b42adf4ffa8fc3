#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/gate.hpp"
#include "cli/relay.hpp"
#include "compiler/depfile.hpp"
#include "compiler/measure.hpp"
#include "model/measurements.hpp"
#include "model/settle.hpp"
#include "store/link_inputs.hpp"
#include "store/reuse.hpp"
#include "sys/error.hpp"
#include "sys/log.hpp"

#include <algorithm>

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

/// One compile or link that can produce figures.
class Wrapper {
public:
  Wrapper(const Options& options, const Invocation& invocation, const std::optional<ModuleSettings>& module,
          Mode mode)
      : m_options(options), m_invocation(invocation), m_module(module), m_mode(mode),
        m_budget(budget_for(options, invocation, module, mode)), m_variant(choose_variant(options).value),
        m_gate(m_budget, mode, module) {}

  Exit run() {
    if (m_module && mode_name(m_mode) != m_module->mode) {
      for (const std::string& variant : m_module->variants) {
        remove_file(m_module->usual_mode_marker(variant));
      }
    }
    if (m_mode != Mode::off && is_reusable(m_invocation)) {
      auto earlier = find_reusable(m_invocation, policy_files());
      if (earlier && earlier->record.variant == m_variant) {
        return check_again(std::move(*earlier));
      }
    }
    return compile();
  }

private:
  /// The files whose change must make the build run this command again.
  std::vector<fs::path> policy_files() const {
    if (m_module) {
      return {m_module->trigger(module_target(m_options), module_configuration(m_options))};
    }
    std::vector<fs::path> files = m_gate.files();
    std::erase_if(files, [](const fs::path& file) { return !is_file(file); });
    return files;
  }

  Exit check_again(Reusable earlier) {
    const Output& output = m_invocation.outputs[0];
    log_line("reuse " + output.path.native());
    Record& record = earlier.record;
    const bool moved = record.roots != m_gate.roots() || record.budget != m_budget;
    rebase(record.measurements, record.roots, m_gate.roots());
    record.roots = m_gate.roots();
    record.budget = m_budget;
    const bool passes = check(record, output);
    if (moved) {
      write_file(record_path(output), record_text(record));
    }
    // Always written: Ninja deletes a depfile once it has read it.
    write_file(output.depfile, depfile_with(earlier.depfile, policy_files()));
    if (!passes) {
      withhold(output);
      return {k_violation};
    }
    if (!is_file(output.path)) {
      fs::rename(held_path(output.path), output.path);
    }
    touch(output.path);
    return {};
  }

  Exit compile() {
    std::vector<std::pair<fs::path, std::optional<FileState>>> before;
    for (const Output& output : m_invocation.outputs) {
      before.emplace_back(output.path, file_state(output.path.c_str()));
      for (const fs::path& stale : {record_path(output), state_path(output.path), held_path(output.path)}) {
        remove_file(stale);
      }
    }
    const Guardian guardian([&] {
      for (const auto& [path, state] : before) {
        if (file_state(path.c_str()) != state) {
          remove_file(path);
        }
      }
    });
    const std::int64_t started = now();
    if (m_mode != Mode::off && is_reusable(m_invocation) && !m_budget.empty()) {
      m_toolchain = identify_toolchain(m_invocation);
    }
    CompilerRun run = m_mode == Mode::off ? CompilerRun{run_unmeasured(m_invocation, guardian)}
                                          : run_compiler(m_invocation, guardian);
    if (!run.exit.ok()) {
      // Of several sources, one may have compiled; unchecked, it must not stay. With --run, the program
      // failed.
      if (m_invocation.has(Role::run)) {
        guardian.dismiss();
      }
      return run.exit;
    }
    if (m_gate.is_outdated()) {
      m_gate = Gate(m_budget, m_mode, m_module);
    }
    std::vector<Measurements> results =
        m_mode == Mode::off ? std::vector<Measurements>() : measure(m_invocation, std::move(run.reports));
    bool passes = true;
    for (std::size_t i = 0; i < m_invocation.outputs.size(); ++i) {
      const Output& output = m_invocation.outputs[i];
      const std::string depfile = is_file(output.depfile) ? read_file(output.depfile, 256 * k_mib) : "";
      if (!depfile.empty() && !policy_files().empty()) {
        write_file(output.depfile, depfile_with(depfile, policy_files()));
        if (!m_module) {
          m_gate.warn_if_unwatchable();
        }
      }
      if (m_mode != Mode::off && !keep_and_check(std::move(results[i]), output, depfile, started)) {
        passes = false;
        withhold(output);
      }
    }
    guardian.dismiss();
    return {passes ? k_within_budget : k_violation};
  }

  bool keep_and_check(Measurements measurements, const Output& output, const std::string& depfile,
                      std::int64_t started) {
    const Record record = make_record(std::move(measurements), output);
    // An ordinary host link is none of our business.
    if (record.is_link && record.sources.empty() && record.link_inputs.empty() &&
        record.measurements == Measurements{} && !m_invocation.has(Role::device_link)) {
      return true;
    }
    const bool passes = check(record, output);
    if (const fs::path path = record_path(output); !path.empty()) {
      fs::create_directories(path.parent_path());
      write_file(path, record_text(record));
    }
    if (m_toolchain && !record.output_hash.empty()) {
      save_state(m_invocation, *m_toolchain, record, depfile, started);
    }
    return passes;
  }

  Record make_record(Measurements measurements, const Output& output) const {
    Launch bare = m_invocation.launch;
    bare.launchers.clear();
    if (const auto programs = find_programs(bare.compiler); !programs.empty()) {
      bare.compiler = absolute_path(programs.front());
    }
    Record record{.measurements = std::move(measurements),
                  .roots = m_gate.roots(),
                  .budget = m_budget,
                  .variant = m_variant,
                  .output = output.path,
                  .output_hash = m_invocation.device_links ? "" : file_hash(output.path),
                  .sources = output.sources,
                  .command = {bare.argv(), m_invocation.directory, extra_flags()},
                  .is_link = m_invocation.device_links};
    std::ranges::copy_if(output.sources, std::back_inserter(record.measurements.sources),
                         [](const fs::path& source) { return !source.empty(); });
    // A line table's relative paths start at the compile's directory.
    rebase(record.measurements, {m_invocation.directory}, {});
    rebase(record.measurements, {}, record.roots);
    for (Kernel& kernel : record.measurements.kernels) {
      kernel.variant = m_variant;
    }
    record.is_link ? complete_link(record, find_link_inputs(m_invocation, m_module))
                   : settle(record.measurements);
    normalise(record.measurements);
    return record;
  }

  bool check(const Record& record, const Output& output) {
    const Gate::Result result = m_gate.judge_record(record, m_module ? m_module->build : record_path(output));
    print_error(result.text);
    return !result.fails;
  }

  /// Leaves nothing that a second `make` would take as done. The object is kept aside if it can be used
  /// again.
  static void withhold(const Output& output) {
    std::error_code ignored;
    if (is_special_output(output.path)) {
      return;
    }
    if (is_file(state_path(output.path)) && !fs::is_symlink(output.path, ignored)) {
      fs::rename(output.path, held_path(output.path), ignored);
    }
    remove_file(fs::canonical(output.path, ignored));
  }

  const Options& m_options;
  const Invocation& m_invocation;
  const std::optional<ModuleSettings>& m_module;
  Mode m_mode;
  fs::path m_budget;
  std::string m_variant;
  Gate m_gate;
  std::optional<ToolchainIdentity> m_toolchain; ///< As the compile found it, if its output may be reused.
};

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
  const Exit exit = Wrapper(options, invocation, module, mode).run();
  if (exit.signal != 0) {
    die_by(exit.signal);
  }
  return exit.code;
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
