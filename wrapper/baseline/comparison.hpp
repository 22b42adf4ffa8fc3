#pragma once

#include "baseline/growth.hpp"
#include "baseline/hazard_changes.hpp"
#include "baseline/pairing.hpp"

#include <variant>

// How a kernel stands to the baseline. The build, `check`, `diff` and `accept` all get that from compare().

namespace kb {

/// Why a kernel, or a part of it, was not compared.
enum class Doubt : std::uint8_t {
  no_rows,         ///< The baseline is missing, or has only other architectures.
  older_row,       ///< Its row lacks the hazards of this model, or the advisories.
  provisional_row, ///< Its row is from before a device link.
  ambiguous,       ///< It is worse than one of the rows that it may be.
  lost_build,      ///< Its source is built in several ways, and none is as good as the best was.
  debug_build,     ///< It is built with -G, and the rows of its source and variant are not.
  unknown_figure,  ///< Its row has a figure that it no longer gives.
  // The blind spots, in their order.
  no_code,
  unknown_code,
  pointer_call,
  unlinked,
  shared_row,
};

Doubt doubt_of(BlindSpot spot);

struct TensorMemoryChange {
  std::int64_t before = 0; ///< In columns.
  std::int64_t after = 0;
};

/// One way in which a kernel is worse. A string is the code of an advisory.
using Regression = std::variant<Change, hazards::Change, TensorMemoryChange, std::string>;

/// "registers 40 -> 48", "gained double-precision arithmetic"
std::string regression_text(const Regression& regression);

struct NoWorse {};
struct Worse {
  std::vector<Regression> regressions; ///< Each fails the build.
};
struct NewKernel {
  std::vector<hazards::Weighed> hazards; ///< Significant ones that no relative has.
  std::vector<std::string> advisories;   ///< The same.
  const Metric* outlier = nullptr;       ///< A figure in which it is far worse than all its relatives.
};
struct NotCompared {
  Doubt reason;
  bool is_accepted = false; ///< The row has the same blind spot.
};

/// Visit it, so that no case is forgotten.
using Standing = std::variant<NoWorse, Worse, NewKernel, NotCompared>;

struct Comparison {
  Match match;
  Standing standing;
  std::vector<Regression> warnings; ///< Worse, but not surely or not by enough, whatever the standing.
  std::vector<Change> drift;        ///< Growth that has no consequence yet.
  bool has_other_job = false;       ///< The launch that is known may be out of date for this code.
  bool is_better = false;           ///< In something, and worse in nothing, however slightly.
};

/// What the budget and the input add to a comparison.
struct Terms {
  const BaselinePolicy& policy;
  std::optional<Demand> demand; ///< The kernel's, as it is now.
  std::set<std::string_view> allowed_causes;
  bool is_grid_known = false;
  bool compares_advisories = true;
  Completeness completeness = Completeness::whole_build;
  bool has_rows = true; ///< The baseline has any at all.
};

Comparison compare(const BaselineRow& now, const Match& match, const Terms& terms);

/// Whether `after` would fail against `before`, with no rule for its kernel.
bool is_worse(const BaselineRow& before, const BaselineRow& after, const BaselinePolicy& policy);

/// Makes one visitor of several lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

} // namespace kb
