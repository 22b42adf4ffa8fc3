#include "baseline/lock_comments.hpp"
#include "baseline/lock_file.hpp"
#include "baseline/ratchet.hpp"
#include "cli/commands.hpp"
#include "cli/pasted_paths.hpp"
#include "cli/session.hpp"
#include "cli/settings.hpp"
#include "report/diagnostics.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

Ratchet action_named(const std::string& name) {
  constexpr std::array<std::string_view, 3> k_actions{"accept", "tighten", "prune"};
  const auto* found = std::ranges::find(k_actions, name);
  if (found == k_actions.end()) {
    throw Error("'baseline {}' is not a command; did you mean 'baseline {}'?", printable(name),
                nearest(name, k_actions));
  }
  return static_cast<Ratchet>(found - k_actions.begin());
}

RowSelection selection(const Options& options, const Session& session, Ratchet action) {
  const std::vector<Kernel>& kernels = session.inputs.measurements.kernels;
  RowSelection only{.source = options.source ? options.source
                                             : session.source_named_in(options.kernel.value_or(""))};
  const auto picks_any = [&] {
    return std::ranges::any_of(kernels,
                               [&](const Kernel& kernel) { return only.picks(kernel.name, kernel.source); });
  };
  if (only.source && !picks_any()) {
    throw Error("--source '{}' matches no source with a kernel; paths count from the budget's folder, as in "
                "the lock file",
                printable(*only.source));
  }
  if (!options.kernel) {
    return only;
  }
  // A kernel that has this very name is meant, and not its namesakes in other namespaces.
  const Pattern pattern(Labels(kernels).pattern(*options.kernel));
  only.kernel = pattern.anchored();
  if (!picks_any()) {
    only.kernel = pattern;
  }
  if (!picks_any() && action != Ratchet::prune) {
    throw Error("'{}' matches no kernel; `kernel-budget report` lists their names",
                printable(*options.kernel));
  }
  return only;
}

/// A conflict stops the build, so the input may be from before the merge. It decides only the rows in
/// dispute.
void keep_undisputed(const Baseline& undisputed, Baseline& rows) {
  std::erase_if(
      rows, [&](const BaselineRow& row) { return std::ranges::binary_search(undisputed, row, row_less); });
  rows.insert(rows.end(), undisputed.begin(), undisputed.end());
}

/// What was let through, which `check` had objected to and no longer does.
std::string list_accepted(const Session& session, const Baseline& old_rows, const Verdict& before,
                          const Verdict& after) {
  const Diff diff = accepted_changes(session.inputs.measurements, before, after, old_rows,
                                     session.required_budget().baseline);
  std::string text;
  for (const DiffEntry& entry : diff.entries) {
    const BaselineRow& row = entry.row();
    text += printable(sprint("  {}{}: {}", diff.labels.with_arch(row.name, row.arch),
                             row.source.empty() ? "" : " in " + row.source, entry.detail(diff.labels))) +
            "\n";
  }
  return text;
}

std::string uncured(std::vector<Finding> findings, const RowSelection& only, const Context& context) {
  std::erase_if(findings, [&](const Finding& finding) {
    if (finding.kernel != nullptr && !only.picks(finding.kernel->name, finding.kernel->source)) {
      return true;
    }
    const bool is_of_baseline = finding.kind != Finding::Kind::budget && finding.is_acceptable();
    return !finding.is_violation() || finding.kind >= Finding::Kind::unmatched || is_of_baseline;
  });
  return findings.empty()
             ? ""
             : sprint("The baseline cannot cure {} of the budget; change the code or the limit:\n{}",
                      count_of(std::ssize(findings), "violation"), render_diagnostics(findings, context));
}

/// A profile adds only launches to a row that a build made.
std::string left_to_build(const std::vector<Finding>& findings, const Options& options) {
  const bool has_worse = std::ranges::any_of(
      findings, [](const Finding& finding) { return finding.is_violation() && finding.is_acceptable(); });
  return has_worse && !options.kernel && !options.source ? "Some kernels are worse than their rows. The rows "
                                                           "are from a build, so only accepting the build "
                                                           "changes them.\n"
                                                         : "";
}

int run_baseline(const Options& given) {
  const Options options = with_pasted_inputs(given);
  const Ratchet action = action_named(options.operands[0]);
  if (options.source && action != Ratchet::accept) {
    throw Error("--source is only for `baseline accept`; narrow `baseline {}` with --kernel",
                options.operands[0]);
  }
  Session session = open_session(options, {options.operands.begin() + 1, options.operands.end()},
                                 action == Ratchet::accept ? Decoding::always : Decoding::if_judged);
  session.narrow(std::nullopt, options);
  session.suggest_same_architectures(options);
  const Budget& budget = session.required_budget();
  require_own_project(options, session.context.roots);
  const fs::path& file = budget.baseline.file;
  const std::vector<Kernel>& kernels = session.inputs.measurements.kernels;
  const FolderLock turn = lock_baseline(file);
  const std::string old_text = is_file(file) ? read_file(file, k_max_baseline_bytes) : "";
  if (action != Ratchet::accept && !is_file(file)) {
    throw Error("{}: there is no baseline yet; `kernel-budget baseline accept BUILD_DIR` writes one",
                display_path(file));
  }
  // A conflict stops the build, so it must be possible to mend one with nothing built.
  const bool resolving = action == Ratchet::accept && contains(old_text, "<<<<<<<");
  if (!resolving && !session.inputs.measurements.run &&
      std::ranges::none_of(kernels, [&](const Kernel& k) { return !k.debug || budget.check_debug_builds; })) {
    throw Error("no kernels in the input{}, so the baseline is unchanged{}",
                kernels.empty() ? "" : " but debug builds (-G)",
                kernels.empty() ? "; " + session.why_no_kernels() : "");
  }
  // A failed compile leaves an old object without a record, and that must not keep the rest from being
  // accepted.
  if (action == Ratchet::prune) {
    require_whole_build(session, options, false);
  }
  const std::optional<Baseline> old_rows = parse_baseline(old_text, display_path(file), resolving);
  JudgeOptions how = session.judge_options(options, old_rows);
  how.completeness =
      session.only_records && action == Ratchet::prune ? Completeness::part_of_build : how.completeness;
  const RowSelection only = selection(options, session, action);
  BaselineUpdate update = update_baseline(*old_rows, session.inputs.measurements, budget.baseline, action,
                                          only, coverage_of(how, budget));
  if (resolving) {
    keep_undisputed(undisputed_rows(old_text, display_path(file)), update.rows);
  }
  const bool migrates =
      action == Ratchet::accept && !resolving && require_readable(old_text, "") < k_baseline_version;
  if (resolving || migrates || update.added + update.changed + update.removed > 0) {
    write_file(file, with_comments_of(baseline_text(update.rows), old_text));
  }
  std::string text = resolving ? sprint("{}: conflict resolved; build now, and accept again if that fails\n",
                                        display_path(file))
                               : sprint("{}: {} added, {} changed, {} removed\n", display_path(file),
                                        count_of(update.added, "row"), update.changed, update.removed);
  const std::optional<Baseline> new_rows = std::move(update.rows);
  const Verdict after = action == Ratchet::accept ? session.verdict(new_rows, how) : Verdict();
  if (action == Ratchet::accept && !old_rows->empty()) {
    text += list_accepted(session, *old_rows, session.verdict(old_rows, how), after);
  }
  if (const auto& gaps = session.inputs.measurements.unmeasured; !gaps.empty() && !resolving) {
    text += sprint("{} of the build had no figures, and any rows for that were left as they are.\n",
                   count_of(std::ssize(gaps), "part"));
  }
  if (session.inputs.measurements.is_only_profile()) {
    text += left_to_build(after.findings, options);
  }
  emit(options, text + uncured(after.findings, only, session.context));
  return k_within_budget;
}

} // namespace

extern const Command k_baseline_command{
    .name = "baseline",
    .operands = "accept|tighten|prune INPUT...",
    .least_operands = 2,
    .most_operands = k_many,
    .options = "budget variant output arch partial kernel source",
    .summary = "record today's figures, lower them, or drop kernels that are gone",
    .examples = "  kernel-budget baseline accept --kernel 'attention::fwd' build\n"
                "  kernel-budget baseline accept --source 'src/filters/*.cu' build\n"
                "  kernel-budget baseline accept kernels.json\n"
                "  kernel-budget baseline accept run1\n"
                "  kernel-budget baseline tighten build\n",
    .run = run_baseline,
};

} // namespace kb
