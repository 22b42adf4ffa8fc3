#pragma once

#include "budget/code_diff.hpp"
#include "budget/verdict.hpp"

namespace kb {

/// The detail of an entry that has no other.
constexpr std::string_view k_other_code = "other machine code, with the same figures";

struct DiffEntry {
  /// In the order of the listing. Worse is what the gate fails, and changed is what is neither that nor
  /// plainly better.
  enum class Kind : std::uint8_t { worse, changed, better, added, removed, renamed };

  Kind kind = Kind::worse;
  const BaselineRow* before = nullptr; ///< Null if added.
  const BaselineRow* after = nullptr;  ///< Null if removed.
  const Kernel* kernel = nullptr;      ///< The same.
  std::optional<CodeStanding> code;    ///< Empty for the work of a profile that has no code.
  std::vector<Change> changes;
  hazards::Changes hazards;
  std::vector<std::string> others;    ///< Advisories, slight hazards and broken rules.
  bool ambiguous = false;             ///< `before` is one of several rows that the kernel may be.
  bool is_guess = false;              ///< It is ambiguous because the kernel only resembles `before`.
  bool has_moved_with_source = false; ///< Under its name, from a source that is gone. A note says so.
  std::optional<Location> place;      ///< Of the kernel now.

  const BaselineRow& row() const { return after != nullptr ? *after : *before; }
  std::string_view kind_name() const;
  /// Whether that note says all there is, so that a list for people leaves it out.
  bool has_only_moved() const { return has_moved_with_source && kind == Kind::renamed; }
  /// "registers 40 -> 48; was old::name in a.cu", or the figures of an added or removed kernel.
  std::string detail(const Labels& labels) const;
};

/// It points into a verdict and its baseline.
struct Diff {
  std::vector<DiffEntry> entries; ///< The worst change first.
  CodeDiff code;
  std::int64_t kernels = 0;       ///< Of the new side, each once however many builds it has.
  std::int64_t unchanged = 0;     ///< Rows with no change that the inputs show.
  std::int64_t incomparable = 0;  ///< Of the unchanged, those that were not compared in full.
  std::vector<std::string> notes; ///< Which toolkits or variants were set against each other, or left out.
  bool has_gaps = false;          ///< Some code on one side has no figures.
  std::deque<BaselineRow> other_rows; ///< Names for the work of a profile that has no code.
  Labels labels;                      ///< Of the new side, and of the old rows that are listed.

  std::int64_t count(DiffEntry::Kind kind) const;
};

/// The verdict on `measurements` against `before`, kernel by kernel. `earlier` is what `before` was made of,
/// if it is at hand.
Diff diff_of(const Measurements& measurements, const Verdict& verdict, const Baseline& before,
             const BaselinePolicy& policy, const Measurements* earlier = nullptr);

/// The entries of the kernels that were worse than `old_rows`, and in some way no longer are under the rows
/// that `after` was judged by.
Diff accepted_changes(const Measurements& measurements, const Verdict& before, const Verdict& after,
                      const Baseline& old_rows, const BaselinePolicy& policy);

} // namespace kb
