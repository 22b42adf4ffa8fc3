#pragma once

#include "budget/judge.hpp"

namespace kb {

/// Where a kernel stands towards the baseline.
struct Standing {
  Match match;
  bool unrecorded =
      false; ///< There is a baseline, but it has no rows for this toolkit, architecture or variant.
  bool shadowed = false; ///< It shares its row with a larger namesake.
};

struct KernelResult {
  std::vector<Finding> findings;
  bool excused = false;
  bool improved = false;
};

/// Checks one kernel: its limits, its launch, its advisories and its growth. Findings of the kind
/// `unmeasured` have yet to get their level.
KernelResult check_kernel(const Kernel& kernel, const Assessment& assessment, const Standing& standing,
                          const Budget& budget, Extent extent);

} // namespace kb
