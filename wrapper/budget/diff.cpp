#include "budget/diff.hpp"

#include "budget/finding_text.hpp"
#include "budget/run_diff.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

using Kind = DiffEntry::Kind;

/// Hazards and spills weigh most, as they cost most; then the largest growth in proportion.
std::pair<bool, std::pair<double, double>> weight(const DiffEntry& entry) {
  std::pair<double, double> total;
  for (const Change& change : entry.changes) {
    const double before = change.before.value.value_or(0);
    const double step = std::abs(change.after.value.value_or(0) - before);
    if (change.is_growth() == (entry.kind != Kind::better)) {
      total.first += change.metric->is_spill ? step : 0;
      total.second = std::max(total.second, step / std::max(before, 8.0));
    }
  }
  return {!entry.hazards.worse.empty(), total};
}

bool is_renamed(const BaselineRow& before, const BaselineRow& after) {
  return without_lambda_numbers(before.name) != without_lambda_numbers(after.name) ||
         (before.source != after.source && !before.source.empty() && !after.source.empty());
}

/// The gate's own list of what is worse comes first, since a replacement has hazards that its row does not
/// explain.
void describe_changes(const Comparison& comparison, const BaselinePolicy& policy, DiffEntry& entry) {
  const BaselineRow& before = *entry.before;
  entry.changes = changes_between(before, *entry.after, policy);
  entry.hazards = hazard_changes(before, *entry.after);
  const Figure old_columns = before.tensor_memory;
  if (const Figure columns = entry.after->tensor_memory; columns && old_columns && columns != old_columns) {
    entry.others.push_back(regression_text(TensorMemoryChange{*old_columns, *columns}));
  }
  const auto is_listed = [&](const hazards::Change& change) {
    return std::ranges::count(entry.hazards.worse, change.cause, &hazards::Change::cause) > 0;
  };
  std::vector<Regression> regressions = comparison.warnings;
  if (const auto* worse = std::get_if<Worse>(&comparison.standing)) {
    regressions.insert(regressions.end(), worse->regressions.begin(), worse->regressions.end());
  }
  for (const Regression& regression : regressions) {
    if (const auto* change = std::get_if<hazards::Change>(&regression);
        change != nullptr && !is_listed(*change)) {
      entry.hazards.worse.push_back(*change);
    } else if (std::holds_alternative<std::string>(regression)) {
      entry.others.push_back(regression_text(regression));
    }
  }
  for (const hazards::Change& change :
       entry.hazards.worse.empty() ? slight_losses(before, *entry.after) : std::vector<hazards::Change>()) {
    entry.others.push_back(change_text(change) + " (slight)");
  }
}

/// Empty if the kernel is unchanged.
std::optional<Kind> kind_of(const DiffEntry& entry, const Assessment& assessment) {
  if (assessment.status == Assessment::Status::violation) {
    return Kind::worse;
  }
  if (entry.before == nullptr) {
    return Kind::added;
  }
  if (entry.is_guess) {
    return Kind::renamed;
  }
  if (assessment.comparison->is_better && entry.others.empty()) {
    return Kind::better;
  }
  if (!entry.changes.empty() || !entry.hazards.worse.empty() || !entry.hazards.better.empty() ||
      !entry.others.empty() || entry.code == CodeStanding::changed) {
    return Kind::changed;
  }
  return is_renamed(*entry.before, *entry.after) ? std::optional(Kind::renamed) : std::nullopt;
}

void add_kernel(const Kernel& kernel, const Assessment& assessment, const CodeMatch& code,
                std::vector<std::string> others, const BaselinePolicy& policy, Diff& diff) {
  const Comparison& comparison = *assessment.comparison;
  const Match& match = comparison.match;
  DiffEntry entry{.before = match.row,
                  .after = assessment.row,
                  .kernel = &kernel,
                  .code = code.standing,
                  .others = std::move(others),
                  .ambiguous = match.row != nullptr && (!match.continues() || match.rival != nullptr),
                  .is_guess = match.kind == Match::Kind::guess,
                  .place = place_of(kernel)};
  if (code.twin != nullptr) {
    entry.before = code.twin;
    entry.ambiguous = false;
    entry.is_guess = false;
  }
  if (entry.before != nullptr) {
    describe_changes(comparison, policy, entry);
  }
  const std::optional<Kind> kind = kind_of(entry, assessment);
  // Only functions that spill have rows in a baseline, so their coming and going says nothing.
  if (kernel.is_function && entry.changes.empty() && kind != Kind::worse) {
    return;
  }
  if (kind) {
    entry.kind = *kind;
    diff.entries.push_back(std::move(entry));
    return;
  }
  const auto* doubt = std::get_if<NotCompared>(&comparison.standing);
  ++diff.unchanged;
  diff.incomparable += doubt != nullptr && !doubt->is_accepted ? 1 : 0;
}

/// What is gone, and which scopes were set against each other or left out.
void add_scopes(const BuildMatch& build, const Baseline& before, Diff& diff) {
  std::set<Scope> compared;
  std::set<const BaselineRow*> listed;
  std::ranges::transform(diff.entries, std::inserter(listed, listed.end()), &DiffEntry::before);
  for (const auto& [row, match] : diff.code.matches) {
    listed.insert(match.twin);
  }
  for (const ScopeMatch& scope : build.scopes) {
    if (scope.nearest) {
      diff.notes.push_back(sprint("{} is compared with {}", scope.scope.text(), scope.nearest->text()));
    }
    std::ranges::transform(scope.earlier, std::inserter(compared, compared.end()),
                           [](const BaselineRow* row) { return scope_of(*row); });
    for (const BaselineRow* row : scope.vanished) {
      if (!row->is_function && listed.insert(row).second) {
        diff.entries.push_back({.kind = Kind::removed, .before = row, .code = CodeStanding::changed});
      }
    }
  }
  for (const BaselineRow& row : before) {
    if (build.scopes.empty() && !row.is_function) {
      diff.entries.push_back({.kind = Kind::removed, .before = &row, .code = CodeStanding::changed});
      diff.code.whole = CodeStanding::changed;
    } else if (compared.insert(scope_of(row)).second) {
      diff.notes.push_back(sprint("only the old side has {}", scope_of(row).text()));
      diff.code.add_doubt(diff.notes.back());
    }
  }
}

/// Two checkouts with no budget, or a renamed folder, give every kernel another source.
void note_moved_sources(const Baseline& present, Diff& diff) {
  std::set<std::string_view> sources;
  for (const BaselineRow& row : present) {
    sources.insert(row.source);
  }
  std::set<std::pair<std::string_view, std::string_view>> moves;
  for (DiffEntry& entry : diff.entries) {
    if (entry.before == nullptr || entry.after == nullptr || entry.ambiguous) {
      continue;
    }
    entry.has_moved_with_source =
        is_renamed(*entry.before, *entry.after) && !sources.contains(entry.before->source) &&
        without_lambda_numbers(entry.before->name) == without_lambda_numbers(entry.after->name);
    if (entry.has_moved_with_source) {
      moves.emplace(entry.before->source, entry.after->source);
    }
  }
  if (!moves.empty()) {
    const auto& [from, to] = *moves.begin();
    const std::string others =
        moves.size() > 1 ? sprint(", and {}", count_of(std::ssize(moves) - 1, "more such move")) : "";
    diff.notes.push_back(printable(sprint("kernels moved from {} to {}{}", from, to, others)));
  }
}

} // namespace

std::string_view DiffEntry::kind_name() const {
  constexpr std::string_view k_names[] = {"worse", "changed", "better", "added", "removed", "renamed"};
  return k_names[static_cast<std::size_t>(kind)];
}

std::string DiffEntry::detail(const Labels& labels) const {
  std::vector<std::string> parts;
  std::ranges::transform(hazards.worse, std::back_inserter(parts), change_text);
  std::ranges::transform(changes, std::back_inserter(parts), &Change::text);
  // What a kernel that got worse also shed is mostly the other side of the same change.
  if (hazards.worse.empty()) {
    std::ranges::transform(hazards.better, std::back_inserter(parts), change_text);
  }
  parts.insert(parts.end(), others.begin(), others.end());
  if (parts.empty() && (before == nullptr || after == nullptr)) {
    for (const Metric& metric : metrics()) {
      if (const Amount value = row().figures[metric.id].value; metric.ratcheted && value > 0) {
        parts.push_back(sprint("{} {}", replace_all(metric.name, "_", " "), metric.show(*value)));
      }
    }
  }
  if (parts.empty() && code == CodeStanding::changed && before != nullptr && after != nullptr) {
    parts.emplace_back(k_other_code);
  }
  std::string text = join(parts, ", ");
  const bool is_noted = has_moved_with_source && !text.empty();
  if (ambiguous || (before != nullptr && after != nullptr && is_renamed(*before, *after) && !is_noted)) {
    const std::string name = differ_in_parameters_alone(before->name, after->name)
                                 ? label_beside(before->name, after->name)
                                 : labels.of(before->name);
    const std::string_view doubt = is_guess ? "a guess: may have been" : "ambiguous: may have been";
    text += sprint("{}{} {}{}", text.empty() ? "" : "; ", ambiguous ? doubt : "was", name,
                   before->source != after->source && !before->source.empty() ? " in " + before->source : "");
  }
  return printable(text);
}

std::int64_t Diff::count(DiffEntry::Kind kind) const {
  return std::ranges::count(entries, kind, &DiffEntry::kind);
}

Diff diff_of(const Measurements& measurements, const Verdict& verdict, const Baseline& before,
             const BaselinePolicy& policy, const Measurements* earlier) {
  Diff diff{.code = compare_code(verdict.build)};
  const bool has_two_runs = measurements.run && earlier != nullptr && earlier->run;
  std::map<const Kernel*, std::vector<std::string>> others;
  for (const Finding& finding : verdict.findings) {
    const bool is_of_comparison = finding.kind != Finding::Kind::budget && finding.is_acceptable();
    const bool is_of_launch = finding.kind == Finding::Kind::launch && (finding.is_error || !has_two_runs);
    if (is_of_launch || (finding.is_violation() && !is_of_comparison)) {
      others[finding.kernel].push_back(finding.predicate);
    } else if (finding.kind == Finding::Kind::not_compared) {
      diff.notes.push_back(finding.message.substr(0, finding.message.find(';', finding.message.find(": "))));
    }
  }
  if (has_two_runs) {
    add_launch_changes(*earlier, measurements, verdict, others);
    add_other_work(*earlier->run, *measurements.run, diff);
  }
  std::set<std::pair<std::string_view, std::string_view>> kernels;
  for (std::size_t i = 0; i < measurements.kernels.size(); ++i) {
    const Kernel& kernel = measurements.kernels[i];
    const std::optional<std::size_t> place = verdict.present.place_of(i);
    if (!place) {
      diff.code.add_doubt("debug builds (-G) are skipped");
      continue;
    }
    const BaselineRow& row = verdict.present.rows()[*place];
    if (!kernel.is_function) {
      kernels.emplace(row.name, row.source);
    }
    const CodeMatch code = kernel.is_function ? CodeMatch() : diff.code.matches.at(&row);
    add_kernel(kernel, verdict.assessments[i], code, std::move(others[&kernel]), policy, diff);
  }
  diff.kernels = std::ssize(kernels);
  add_scopes(verdict.build, before, diff);
  note_moved_sources(verdict.present.rows(), diff);
  diff.labels = labels_of(verdict.present.rows());
  for (const DiffEntry& entry : diff.entries) {
    if (entry.before != nullptr &&
        (entry.after == nullptr || !differ_in_parameters_alone(entry.before->name, entry.after->name))) {
      diff.labels.add(entry.before->name);
    }
  }
  for (const BaselineRow& row : diff.other_rows) {
    diff.labels.add(row.name);
  }
  std::ranges::stable_sort(diff.entries, [](const DiffEntry& a, const DiffEntry& b) {
    const auto order = std::pair(a.kind, weight(b)) <=> std::pair(b.kind, weight(a));
    return order != 0 ? order < 0 : row_less(a.row(), b.row());
  });
  return diff;
}

Diff accepted_changes(const Measurements& measurements, const Verdict& before, const Verdict& after,
                      const Baseline& old_rows, const BaselinePolicy& policy) {
  std::map<const Kernel*, int> ended;
  for (const auto& [verdict, step] : {std::pair(&before, 1), std::pair(&after, -1)}) {
    for (const Finding& finding : verdict->findings) {
      if (finding.kernel == nullptr || !finding.is_acceptable()) {
        continue;
      }
      const auto index = static_cast<std::size_t>(finding.kernel - measurements.kernels.data());
      const std::optional<Comparison>& comparison = verdict->assessments[index].comparison;
      // A warning about a new kernel is no change for the worse.
      ended[finding.kernel] += finding.is_error || (comparison && comparison->match.continues()) ? step : 0;
    }
  }
  Diff diff = diff_of(measurements, before, old_rows, policy);
  std::erase_if(diff.entries,
                [&](const DiffEntry& entry) { return entry.kernel == nullptr || ended[entry.kernel] <= 0; });
  return diff;
}

} // namespace kb
