#include "baseline/diff.hpp"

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
    if (change.is_growth() == (entry.kind == Kind::worse)) {
      total.first += change.metric->is_spill ? step : 0;
      total.second = std::max(total.second, step / std::max(before, 8.0));
    }
  }
  return {!entry.hazards.worse.empty(), total};
}

Kind kind_of_change(const DiffEntry& entry) {
  if (entry.is_guess) {
    return Kind::renamed; // Its changes are shown, but must not fail the comparison.
  }
  if (!entry.hazards.worse.empty() || std::ranges::any_of(entry.changes, &Change::is_growth)) {
    return Kind::worse;
  }
  return entry.changes.empty() && entry.hazards.better.empty() ? Kind::renamed : Kind::better;
}

bool is_renamed(const BaselineRow& before, const BaselineRow& after) {
  return without_lambda_numbers(before.name) != without_lambda_numbers(after.name) ||
         (before.source != after.source && !before.source.empty() && !after.source.empty());
}

bool is_comparable(const BaselineRow& before, const BaselineRow& after) {
  return before.provisional == after.provisional && std::ranges::all_of(metrics(), [&](const Metric& metric) {
           return !metric.ratcheted || before.figures[metric.id].exact().has_value() ==
                                           after.figures[metric.id].exact().has_value();
         });
}

void add_scope(const ScopeRows& scope, Diff& diff) {
  const BaselinePolicy policy;
  const Pairing pairing = pair_rows(scope.earlier, scope.present, {.policy = policy});
  std::set<const BaselineRow*> guessed;
  for (std::size_t i = 0; i < scope.present.size(); ++i) {
    const Match& match = pairing.matches[i];
    DiffEntry entry{Kind::added, match.row, scope.present[i]};
    entry.is_guess = match.kind == Match::Kind::guess;
    entry.ambiguous = entry.is_guess || match.kind == Match::Kind::ambiguous;
    if (entry.is_guess) {
      guessed.insert(match.row);
    }
    if (entry.before != nullptr) {
      entry.changes = changes_between(*entry.before, *entry.after, policy);
      entry.hazards = hazard_changes(*entry.before, *entry.after);
      entry.kind = kind_of_change(entry);
    }
    if (entry.after->is_function && entry.changes.empty()) {
      continue; // Only functions that spill have rows in a baseline, so their coming and going says nothing.
    }
    if (entry.kind == Kind::renamed && !is_renamed(*entry.before, *entry.after)) {
      ++diff.unchanged;
      diff.incomparable += is_comparable(*entry.before, *entry.after) ? 0 : 1;
    } else {
      diff.entries.push_back(std::move(entry));
    }
  }
  for (const BaselineRow* row : pairing.vanished) {
    if (!row->is_function && !guessed.contains(row)) {
      diff.entries.push_back({Kind::removed, row});
    }
  }
}

/// Without them, a kernel that lost its tensor cores would look better for its fewer registers.
void note_unknown_hazards(Diff& diff) {
  const auto unsure = std::ranges::count_if(diff.entries, [](const DiffEntry& entry) {
    return entry.kind == Kind::better && !entry.after->is_function &&
           current_summaries(entry.before->hazards).empty() !=
               current_summaries(entry.after->hazards).empty();
  });
  if (unsure > 0) {
    diff.notes.push_back(
        sprint("for {}, \"better\" speaks of the figures alone: the hazards of one side are unknown",
               count_of(unsure, "kernel")));
  }
}

std::set<std::string> architectures_of(const Baseline& rows) {
  std::set<std::string> all;
  for (const BaselineRow& row : rows) {
    all.insert(row.arch);
  }
  return all;
}

} // namespace

std::string_view DiffEntry::kind_name() const {
  constexpr std::string_view k_names[] = {"worse", "better", "added", "removed", "renamed"};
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
  if (before == nullptr || after == nullptr) {
    for (const Metric& metric : metrics()) {
      if (const Amount value = row().figures[metric.id].value; metric.ratcheted && value > 0) {
        parts.push_back(sprint("{} {}", replace_all(metric.name, "_", " "), metric.show(*value)));
      }
    }
    return join(parts, ", ");
  }
  std::string text = join(parts, ", ");
  if (ambiguous || is_renamed(*before, *after)) {
    const std::string name = before->name.size() <= 100 ? before->name : labels.of(before->name);
    const std::string_view doubt = is_guess ? "a guess: may have been" : "ambiguous: may have been";
    text += sprint("{}{} {}{}", text.empty() ? "" : "; ", ambiguous ? doubt : "was", name,
                   before->source != after->source && !before->source.empty() ? " in " + before->source : "");
  }
  return printable(text);
}

std::int64_t Diff::count(DiffEntry::Kind kind) const {
  return std::ranges::count(entries, kind, &DiffEntry::kind);
}

std::string Diff::summary() const {
  return sprint(
      "{} worse, {} better, {} added, {} removed, {} renamed, {} unchanged{}", count(Kind::worse),
      count(Kind::better), count(Kind::added), count(Kind::removed), count(Kind::renamed), unchanged,
      incomparable > 0 ? sprint(" ({} of them with figures that could not be compared)", incomparable) : "");
}

Diff diff_rows(const Baseline& before, const Baseline& after) {
  Diff diff;
  const bool one_against_one = architectures_of(before).size() == 1 && architectures_of(after).size() == 1;
  std::set<Scope> compared;
  for (ScopeRows& scope : split_into_scopes(before, after, diff.merged_rows)) {
    if (scope.nearest && (scope.nearest->arch == scope.scope.arch || one_against_one)) {
      diff.notes.push_back(sprint("{} is compared with {}", scope.scope.text(), scope.nearest->text()));
    } else if (scope.nearest) {
      scope.earlier.clear();
    }
    for (const BaselineRow* row : scope.earlier) {
      compared.insert(scope_of(*row));
    }
    add_scope(scope, diff);
  }
  for (const BaselineRow& row : before) {
    if (after.empty() && !row.is_function) {
      diff.entries.push_back({Kind::removed, &row});
    } else if (compared.insert(scope_of(row)).second) {
      diff.notes.push_back(sprint("only the old side has {}", scope_of(row).text()));
    }
  }
  diff.labels = labels_of(after);
  for (const BaselineRow& row : before) {
    diff.labels.add(row.name);
  }
  note_unknown_hazards(diff);
  std::ranges::stable_sort(diff.entries, [](const DiffEntry& a, const DiffEntry& b) {
    const auto order = std::pair(a.kind, weight(b)) <=> std::pair(b.kind, weight(a));
    return order != 0 ? order < 0 : row_less(a.row(), b.row());
  });
  return diff;
}

} // namespace kb
