#include "baseline/unrecorded.hpp"

#include "labels/labels.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

constexpr std::size_t k_max_change_notes = 20;

std::vector<std::string> change_notes(const ScopeRows& scope, const BaselinePolicy& policy) {
  const Pairing pairing = pair_rows(scope.earlier, scope.present, {.policy = policy});
  Labels labels;
  for (const BaselineRow* row : scope.present) {
    labels.add(row->name);
  }
  std::vector<std::pair<bool, std::string>> changed; // Those that did not grow sort last.
  std::int64_t added = 0;
  for (std::size_t i = 0; i < scope.present.size(); ++i) {
    const BaselineRow& row = *scope.present[i];
    const BaselineRow* before = pairing.matches[i].is_new() ? nullptr : pairing.matches[i].row;
    added += before == nullptr && !row.is_function ? 1 : 0;
    const auto changes = before == nullptr ? std::vector<Change>() : changes_between(*before, row, policy);
    std::vector<std::string> parts;
    std::ranges::transform(changes, std::back_inserter(parts), &Change::text);
    if (!changes.empty()) {
      changed.emplace_back(std::ranges::none_of(changes, &Change::is_growth),
                           sprint("  {}: {}", labels.of(row.name), join(parts, ", ")));
    }
  }
  std::ranges::sort(changed);
  const auto worse = std::ranges::count(changed, false, &std::pair<bool, std::string>::first);
  std::vector<std::string> notes{
      sprint("against the nearest that it has ({}): {} worse, {} better, {} new, {} gone",
             scope.nearest.value_or(Scope{}).text(), worse, std::ssize(changed) - worse, added,
             pairing.vanished.size())};
  for (std::size_t i = 0; i < std::min(changed.size(), k_max_change_notes); ++i) {
    notes.push_back(changed[i].second);
  }
  if (changed.size() > k_max_change_notes) {
    notes.push_back(
        sprint("  and {} more, which `kernel-budget diff` lists", changed.size() - k_max_change_notes));
  }
  return notes;
}

ScopeRows unrecorded_part(const ScopeRows& scope, const Pairing& pairing, const BaselinePolicy& policy) {
  Rows left_out;
  for (std::size_t i = 0; i < scope.present.size(); ++i) {
    if (pairing.matches[i].is_new()) {
      left_out.push_back(scope.present[i]);
    }
  }
  ScopeRows part{scope.scope};
  const Pairing across =
      pair_rows(scope.other_toolkit, left_out, {policy, [](const std::string&) { return false; }});
  for (std::size_t i = 0; i < left_out.size(); ++i) {
    const Match& match = across.matches[i];
    if (match.kind == Match::Kind::sure && !regressions(*match.row, *left_out[i], policy).empty()) {
      part.present.push_back(left_out[i]);
      part.earlier.push_back(match.row);
      part.nearest = scope_of(*match.row);
    }
  }
  return part;
}

} // namespace kb
