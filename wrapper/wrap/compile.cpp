#include "wrap/compile.hpp"

#include "compiler/depfile.hpp"
#include "compiler/measure.hpp"
#include "model/measurements.hpp"
#include "model/settle.hpp"
#include "reuse/reuse.hpp"
#include "sys/log.hpp"
#include "wrap/link_inputs.hpp"
#include "wrap/relay.hpp"

#include <algorithm>

namespace kb {

namespace {

/// One compile or link that can produce figures.
class Wrapper {
public:
  Wrapper(const Invocation& invocation, const WrapSettings& settings, const Listener& listener)
      : m_invocation(invocation), m_settings(settings), m_listener(listener),
        m_gate(settings.budget, settings.mode, settings.module) {}

  WrapResult run() {
    if (m_settings.module && mode_name(m_settings.mode) != m_settings.module->mode) {
      for (const std::string& variant : m_settings.module->variants) {
        remove_file(m_settings.module->usual_mode_marker(variant));
      }
    }
    if (m_settings.mode != Mode::off && !m_settings.budget.empty() && is_reusable(m_invocation)) {
      m_toolchain = identify_toolchain(m_invocation);
    }
    if (m_toolchain) {
      auto earlier = find_reusable(m_invocation, *m_toolchain, policy_files());
      if (earlier && earlier->record.variant == m_settings.variant) {
        return check_again(std::move(*earlier));
      }
    }
    return compile();
  }

private:
  /// The files whose change must make the build run this command again.
  std::vector<fs::path> policy_files() const {
    if (m_settings.module) {
      return {m_settings.trigger};
    }
    std::vector<fs::path> files = m_gate.files();
    std::erase_if(files, [](const fs::path& file) { return !is_file(file); });
    return files;
  }

  WrapResult check_again(Reusable earlier) {
    const Output& output = m_invocation.outputs[0];
    log_line("reuse " + output.path.native());
    Record& record = earlier.record;
    const bool moved = record.roots != m_gate.roots() || record.budget != m_settings.budget;
    rebase(record.measurements, record.roots, m_gate.roots(), working_tree());
    record.roots = m_gate.roots();
    record.budget = m_settings.budget;
    const bool passes = check(record, output);
    if (moved) {
      write_file(record_path(output), record_text(record));
    }
    // Always written: Ninja deletes a depfile once it has read it.
    write_file(output.depfile, depfile_with(earlier.depfile, policy_files()));
    if (!passes) {
      withhold(output);
      return {.passes = false};
    }
    if (!is_file(output.path)) {
      fs::rename(held_path(output.path), output.path);
    }
    touch(output.path);
    return {};
  }

  WrapResult compile() {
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
    CompilerRun run = m_settings.mode == Mode::off
                          ? CompilerRun{run_unmeasured(m_invocation, guardian, m_listener.relay)}
                          : run_compiler(m_invocation, guardian, m_listener.relay);
    if (!run.exit.ok()) {
      // Of several sources, one may have compiled; unchecked, it must not stay. With --run, the program
      // failed.
      if (m_invocation.has(Role::run)) {
        guardian.dismiss();
      }
      return {run.exit};
    }
    if (m_gate.is_outdated()) {
      m_gate = Gate(m_settings.budget, m_settings.mode, m_settings.module);
    }
    std::vector<Measurements> results = m_settings.mode == Mode::off
                                            ? std::vector<Measurements>()
                                            : measure(m_invocation, std::move(run.reports));
    bool passes = true;
    for (std::size_t i = 0; i < m_invocation.outputs.size(); ++i) {
      const Output& output = m_invocation.outputs[i];
      const std::string depfile = is_file(output.depfile) ? read_file(output.depfile, 256 * k_mib) : "";
      if (!depfile.empty() && !policy_files().empty()) {
        write_file(output.depfile, depfile_with(depfile, policy_files()));
        if (!m_settings.module) {
          m_listener.relay(depfile_warnings(m_gate.files()));
        }
      }
      if (m_settings.mode != Mode::off && !keep_and_check(std::move(results[i]), output, depfile, started)) {
        passes = false;
        withhold(output);
      }
    }
    guardian.dismiss();
    return {.passes = passes};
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
                  .budget = m_settings.budget,
                  .variant = m_settings.variant,
                  .output = output.path,
                  .output_hash = m_invocation.device_links ? "" : file_hash(output.path),
                  .sources = output.sources,
                  .command = {bare.argv(), m_invocation.directory, extra_flags()},
                  .is_link = m_invocation.device_links};
    std::ranges::copy_if(output.sources, std::back_inserter(record.measurements.sources),
                         [](const fs::path& source) { return !source.empty(); });
    // A line table's relative paths start at the compile's directory.
    rebase(record.measurements, {m_invocation.directory}, {}, working_tree());
    rebase(record.measurements, {}, record.roots, working_tree());
    for (Kernel& kernel : record.measurements.kernels) {
      kernel.variant = m_settings.variant;
    }
    record.is_link ? complete_link(record, find_link_inputs(m_invocation, m_settings.module))
                   : settle(record.measurements);
    normalise(record.measurements);
    return record;
  }

  bool check(const Record& record, const Output& output) {
    const Judgement result = m_gate.judge_record(record);
    m_listener.show(m_gate, result.verdict,
                    m_settings.module ? m_settings.module->build : record_path(output));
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

  const Invocation& m_invocation;
  const WrapSettings& m_settings;
  const Listener& m_listener;
  Gate m_gate;
  std::optional<ToolchainIdentity> m_toolchain; ///< As the compile found it, if its output may be reused.
};

} // namespace

WrapResult run_wrapped(const Invocation& invocation, const WrapSettings& settings, const Listener& listener) {
  return Wrapper(invocation, settings, listener).run();
}

} // namespace kb
