#pragma once

#include "baseline/hazard_changes.hpp"
#include "baseline/scopes.hpp"
#include "labels/labels.hpp"

namespace kb {

struct DiffEntry {
  /// In the order of the listing. A kernel that was renamed and also changed is worse or better, unless
  /// the rename is a guess.
  enum class Kind : std::uint8_t { worse, better, added, removed, renamed };

  Kind kind = Kind::worse;
  const BaselineRow* before = nullptr; ///< Null if added.
  const BaselineRow* after = nullptr;  ///< Null if removed.
  std::vector<Change> changes;
  hazards::Changes hazards;
  bool ambiguous = false;        ///< `before` is one of several rows that the kernel may be.
  bool is_guess = false;         ///< It is ambiguous because the kernel only resembles `before`.
  std::optional<Location> place; ///< Of the kernel now, unless that side is a lock file.

  const BaselineRow& row() const { return after != nullptr ? *after : *before; }
  std::string_view kind_name() const;
  /// "registers 40 -> 48; was old::name in a.cu", or the figures of an added or removed kernel.
  std::string detail(const Labels& labels) const;
};

/// It points into the rows that were compared.
struct Diff {
  std::vector<DiffEntry> entries; ///< The worst change first.
  std::int64_t unchanged = 0;
  std::int64_t incomparable = 0;  ///< Of the unchanged, those with a figure that only one side knows.
  std::vector<std::string> notes; ///< Which toolkits or variants were set against each other, or left out.
  bool has_gaps = false;          ///< Some code on one side has no figures.
  std::deque<BaselineRow> merged_rows;
  Labels labels; ///< Of all the rows on both sides.

  std::int64_t count(DiffEntry::Kind kind) const;
  /// "1 worse, 0 better, 0 added, 0 removed, 0 renamed, 11 unchanged"
  std::string summary() const;
};

/// Compares each scope of `after` with the same one of `before`, or else with the nearest.
Diff diff_rows(const Baseline& before, const Baseline& after);

} // namespace kb
