#pragma once

#include "baseline/siblings.hpp"
#include "budget/judge.hpp"

namespace kb {

/// A kernel's row in the baseline, or why it has none.
struct BaselineMatch {
  Match match;
  bool unrecorded = false; ///< The baseline has no rows for this toolkit, architecture or variant.
  bool shadowed = false;   ///< It shares its row with a larger namesake.
  Outlier outlier;
};

/// Why a kernel's hazards could not be checked.
enum class Unchecked : std::uint8_t { no_code, not_understood, not_recorded };

struct KernelResult {
  std::vector<Finding> findings;
  bool excused = false;
  bool improved = false;
  bool grew = false; ///< In any figure, whether or not that is let through.
  std::string drift; ///< Growth that registers = "costly" lets through.
  std::optional<Unchecked> unchecked;
  bool hazards_are_asked_for = false; ///< The budget says so, rather than leaving them at their default.
};

/// Checks one kernel: its limits, its launch, its advisories, its hazards and its growth. Findings of the
/// kind `unmeasured` have yet to get their level.
KernelResult check_kernel(const Kernel& kernel, const Assessment& assessment, const BaselineMatch& recorded,
                          const Budget& budget, Completeness completeness, const Labels& labels);

} // namespace kb
