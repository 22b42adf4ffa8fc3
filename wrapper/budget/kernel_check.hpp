#pragma once

#include "budget/judge.hpp"

namespace kb {

/// A kernel's row in the baseline, or why it has none.
struct BaselineMatch {
  Match match;
  bool unrecorded = false; ///< The baseline has no rows for this toolkit, architecture or variant.
  bool shadowed = false;   ///< It shares its row with a larger namesake.
};

struct KernelResult {
  std::vector<Finding> findings;
  bool excused = false;
  bool improved = false;
};

/// Checks one kernel: its limits, its launch, its advisories and its growth. Findings of the kind
/// `unmeasured` have yet to get their level.
KernelResult check_kernel(const Kernel& kernel, const Assessment& assessment, const BaselineMatch& recorded,
                          const Budget& budget, Completeness completeness);

} // namespace kb
