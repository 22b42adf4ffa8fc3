#include "wrap/compile.hpp"

#include "compiler/depfile.hpp"
#include "compiler/measure.hpp"
#include "compiler/real_outputs.hpp"
#include "inputs/decoding.hpp"
#include "reuse/preprocessed.hpp"
#include "reuse/reuse.hpp"
#include "sys/log.hpp"
#include "sys/text.hpp"
#include "wrap/make_record.hpp"
#include "wrap/recheck.hpp"
#include "wrap/relay.hpp"
#include "wrap/side_compile.hpp"

#include <algorithm>

namespace kb {

namespace {

/// One compile or link that can produce figures.
class Wrapper {
public:
  Wrapper(Invocation invocation, const WrapSettings& settings, const Listener& listener)
      : m_invocation(std::move(invocation)), m_settings(settings), m_listener(listener),
        m_gate(settings.budget, settings.mode, settings.module) {}

  WrapResult run() {
    note_policy();
    std::optional<Reusable> earlier = find_earlier();
    return earlier ? check_again(std::move(*earlier)) : compile();
  }

private:
  std::optional<Reusable> find_earlier() {
    const bool is_gated = m_settings.mode != Mode::off && !m_settings.budget.empty();
    std::string obstacle = is_gated ? obstacle_to_reuse(m_invocation) : "no budget applies";
    if (obstacle.empty()) {
      m_kept.emplace();
      try {
        Reusable earlier = prove_reusable(m_invocation, policy_files());
        if (earlier.record.variant == m_settings.variant) {
          return earlier;
        }
        obstacle = "it was built as another variant";
      } catch (const std::exception& error) {
        obstacle = error.what();
      }
    }
    log_info(sprint("not reusing {}: {}", m_invocation.outputs[0].path.native(), obstacle));
    return std::nullopt;
  }

  void note_policy() const {
    if (m_settings.module) {
      require_recheck_if_policy_differs(*m_settings.module, m_gate);
    }
  }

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
    log_info(sprint("reuse {}: only the budget or the baseline has changed", output.path.native()));
    m_kept.reset();
    Record& record = earlier.record;
    const bool has_changed = m_gate.prepare(record) || record.budget != m_settings.budget;
    record.budget = m_settings.budget;
    const bool passes = check(record, output);
    if (has_changed) {
      write_file(record_path(output), record_text(record));
    }
    // Always written: Ninja deletes a depfile once it has read it.
    write_file(output.depfile, depfile_with(earlier.depfile, policy_files()));
    if (!passes) {
      withhold(output);
      return {.passes = false};
    }
    touch(output.path);
    return {};
  }

  WrapResult compile() {
    clear_earlier_results();
    const Guardian guardian([&] { clean_up(); });
    CompilerRun run = m_settings.mode == Mode::off
                          ? CompilerRun{run_unmeasured(m_invocation, guardian, m_listener.relay)}
                          : run_compiler(m_invocation, m_kept ? m_kept->variables(m_invocation) : Variables(),
                                         guardian, m_listener.relay);
    if (!run.exit.ok()) {
      // Of several sources, one may have compiled; unchecked, it must not stay. With --run, the program
      // failed.
      if (m_invocation.has(Role::run)) {
        guardian.dismiss();
      }
      return {run.exit};
    }
    if (!run.reports.empty() && !std::ranges::all_of(m_invocation.outputs, [&](const Output& output) {
          return was_written(output);
        })) {
      adopt_real_outputs();
    }
    if (m_gate.is_outdated()) {
      m_gate = Gate(m_settings.budget, m_settings.mode, m_settings.module);
      note_policy();
    }
    const bool passes = check_outputs(std::move(run.reports));
    guardian.dismiss();
    return {.passes = passes};
  }

  void clear_earlier_results() {
    for (const Output& output : m_invocation.outputs) {
      m_before[output.path] = file_state(output.path.c_str());
      for (const fs::path& stale : {record_path(output), state_path(output.path), held_path(output.path)}) {
        remove_file(stale);
      }
    }
  }

  bool was_written(const Output& output) const {
    return is_special_output(output.path) || file_state(output.path.c_str()) != m_before.at(output.path);
  }

  /// Leaves no unchecked output and no temporary file, however we end.
  void clean_up() const {
    for (const Output& output : m_invocation.outputs) {
      if (was_written(output)) {
        remove_file(output.path);
      }
      remove_abandoned_files(record_path(output).parent_path());
    }
    if (m_kept) {
      m_kept->remove();
    }
  }

  void adopt_real_outputs() {
    if (std::vector<Output> real = find_real_outputs(m_invocation, m_started); !real.empty()) {
      m_invocation.outputs = std::move(real);
      m_kept.reset();
    }
  }

  bool check_outputs(std::vector<Report> reports) {
    if (m_settings.mode == Mode::off) {
      std::ranges::for_each(m_invocation.outputs,
                            [&](const Output& output) { watch_policy(output, depfile_of(output)); });
      return true;
    }
    std::vector<Measurements> results = measure(m_invocation, std::move(reports));
    bool passes = true;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Output& output = m_invocation.outputs[i];
      if (!keep_and_check(std::move(results[i]), output)) {
        passes = false;
        withhold(output);
      }
    }
    return passes;
  }

  static std::string depfile_of(const Output& output) {
    return is_file(output.depfile) ? read_file(output.depfile, 256 * k_mib) : "";
  }

  /// Adds the policy's files to the depfile.
  void watch_policy(const Output& output, const std::string& depfile) const {
    if (!depfile.empty() && !policy_files().empty()) {
      write_file(output.depfile, depfile_with(depfile, policy_files()));
      if (!m_settings.module) {
        m_listener.relay(depfile_warnings(m_gate.files()));
      }
    }
  }

  bool keep_and_check(Measurements measurements, const Output& output) {
    if (m_invocation.may_be_host_only && measurements == Measurements{}) {
      return true;
    }
    Record record = make_record(std::move(measurements), output, m_invocation, m_settings, m_gate.roots());
    // An ordinary host link is none of our business.
    if (record.is_link && record.sources.empty() && record.link_inputs.empty() &&
        record.measurements == Measurements{} && !m_invocation.has(Role::device_link)) {
      return true;
    }
    const std::string depfile = depfile_of(output);
    watch_policy(output, depfile);
    if (m_gate.wants_code_facts()) {
      add_code_facts(record);
    }
    const bool passes = check_with_lines(record, output);
    if (const fs::path path = record_path(output); !path.empty()) {
      fs::create_directories(path.parent_path());
      write_file(path, record_text(record));
    }
    if (m_kept && passes && !record.output_hash.empty()) {
      save_state(m_invocation, record, {m_started, depfile, m_kept->digest()});
    }
    return passes;
  }

  bool check(Record& record, const Output& output) { return show(m_gate.judge_record(record), output); }

  /// A failure should name its lines, so the record gets them first if it can.
  bool check_with_lines(Record& record, const Output& output) {
    const Judgement result = m_gate.judge_record(record);
    const bool has_more = result.fails && m_settings.may_compile_for_lines &&
                          add_lines(record, result.verdict, m_listener.relay);
    return has_more ? check(record, output) : show(result, output);
  }

  bool show(const Judgement& result, const Output& output) const {
    m_listener.show(m_gate, result.verdict,
                    m_settings.module ? m_settings.module->build : record_path(output));
    return !result.fails;
  }

  /// Leaves nothing that a second `make` would take as done. An object that a build system made is kept
  /// aside, only for `explain` and `accept` to read.
  static void withhold(const Output& output) {
    std::error_code ignored;
    if (is_special_output(output.path)) {
      return;
    }
    if (!output.depfile.empty() && !fs::is_symlink(output.path, ignored)) {
      fs::rename(output.path, held_path(output.path), ignored);
    }
    remove_file(fs::canonical(output.path, ignored));
  }

  Invocation m_invocation;
  const WrapSettings& m_settings;
  const Listener& m_listener;
  std::int64_t m_started = now();
  Gate m_gate;
  std::map<fs::path, std::optional<FileState>> m_before; ///< The outputs, before the compile.
  std::optional<KeptText> m_kept;                        ///< If the output may be reused later.
};

} // namespace

WrapResult run_wrapped(const Invocation& invocation, const WrapSettings& settings, const Listener& listener) {
  return Wrapper(invocation, settings, listener).run();
}

} // namespace kb
