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

std::optional<Pattern> selection(const Options& options, const std::vector<Kernel>& kernels, Ratchet action) {
  if (!options.kernel) {
    return std::nullopt;
  }
  Pattern pattern(Labels(kernels).pattern(*options.kernel));
  if (action != Ratchet::prune &&
      std::ranges::none_of(kernels, [&](const Kernel& kernel) { return pattern.matches(kernel); })) {
    throw Error("'{}' matches no kernel; `kernel-budget report` lists their names",
                printable(*options.kernel));
  }
  return pattern;
}

/// Updates the rows of the sources that --source names, from their kernels alone.
BaselineUpdate accept_sources(const std::string& glob, Baseline rows, Measurements measurements,
                              const Budget& budget, const Options& options, const JudgeOptions& how) {
  const auto is_named = [&](const auto& each) {
    return !each.source.empty() && matches_path(glob, each.source);
  };
  std::erase_if(measurements.kernels, std::not_fn(is_named));
  if (measurements.kernels.empty()) {
    throw Error("--source '{}' matches no source with a kernel; paths count from the budget's folder, as in "
                "the lock file",
                printable(glob));
  }
  Baseline others;
  std::ranges::remove_copy_if(rows, std::back_inserter(others), is_named);
  std::erase_if(rows, std::not_fn(is_named));
  BaselineUpdate update =
      update_baseline(rows, measurements, budget.baseline, Ratchet::accept,
                      selection(options, measurements.kernels, Ratchet::accept), coverage_of(how, budget));
  update.rows.insert(update.rows.end(), others.begin(), others.end());
  normalise(update.rows);
  return update;
}

/// A conflict stops the build, so the input may be from before the merge. It decides only the rows in
/// dispute.
void keep_undisputed(const Baseline& undisputed, Baseline& rows) {
  std::erase_if(
      rows, [&](const BaselineRow& row) { return std::ranges::binary_search(undisputed, row, row_less); });
  rows.insert(rows.end(), undisputed.begin(), undisputed.end());
}

/// A pattern can fit more kernels than the one that was meant, so what was let through is shown.
std::string list_raised(const std::vector<std::string>& lines) {
  constexpr std::size_t k_most_lines = 20;
  std::string text;
  for (const std::string& line : std::span(lines).first(std::min(lines.size(), k_most_lines))) {
    text += sprint("  {}\n", line);
  }
  return lines.size() > k_most_lines
             ? sprint("{}  and {} more that grew\n", text, lines.size() - k_most_lines)
             : text;
}

std::string uncured(const Session& session, const std::optional<Baseline>& rows, JudgeOptions how) {
  how.completeness = Completeness::part_of_build;
  Verdict verdict = session.verdict(rows, how);
  std::erase_if(verdict.findings, [](const Finding& finding) {
    using enum Finding::Kind;
    const bool breaks_rule = finding.kind == budget || finding.kind == launch || finding.kind == advisory ||
                             (finding.kind == hazard && !finding.excusable);
    return !finding.is_error || !breaks_rule;
  });
  return verdict.findings.empty()
             ? ""
             : sprint("The baseline cannot cure {} of the budget; change the code or the limit:\n{}",
                      count_of(std::ssize(verdict.findings), "violation"),
                      render_diagnostics(verdict.findings, session.context));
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
  const bool mending = action == Ratchet::accept && contains(old_text, "<<<<<<<");
  if (!mending &&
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
  const std::optional<Baseline> old_rows = parse_baseline(old_text, display_path(file), mending);
  JudgeOptions how = session.judge_options(options, old_rows);
  how.completeness =
      session.only_records && action == Ratchet::prune ? Completeness::part_of_build : how.completeness;
  const auto source = options.source ? options.source : session.source_named_in(options.kernel.value_or(""));
  BaselineUpdate update =
      source && action == Ratchet::accept
          ? accept_sources(*source, *old_rows, session.inputs.measurements, budget, options, how)
          : update_baseline(*old_rows, session.inputs.measurements, budget.baseline, action,
                            selection(options, kernels, action), coverage_of(how, budget));
  if (mending) {
    keep_undisputed(undisputed_rows(old_text, display_path(file)), update.rows);
  }
  const bool migrates =
      action == Ratchet::accept && !mending && BaselineReader(old_text, "").is_older_version();
  if (mending || migrates || update.added + update.changed + update.removed > 0) {
    write_file(file, baseline_text(update.rows));
  }
  if (mending) {
    emit(options,
         sprint("{}: conflict mended; build now, and accept again if that fails\n", display_path(file)));
    return k_within_budget;
  }
  std::string text = sprint("{}: {} added, {} changed, {} removed\n", display_path(file),
                            count_of(update.added, "row"), update.changed, update.removed);
  text += list_raised(update.raised);
  const auto& gaps = session.inputs.measurements.unmeasured;
  if (!gaps.empty()) {
    text += sprint("{} of the build had no figures, and any rows for that were left as they are.\n",
                   count_of(std::ssize(gaps), "part"));
  }
  emit(options, action == Ratchet::accept ? text + uncured(session, std::move(update.rows), how) : text);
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
                "  kernel-budget baseline tighten build\n",
    .run = run_baseline,
};

} // namespace kb
