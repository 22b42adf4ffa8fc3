#pragma once

#include "budget/judge.hpp"

namespace kb {

struct KernelResult {
  std::vector<Finding> findings;
  bool excused = false;
};

/// All that there is to say of one kernel: its limits, its launch, its rules and its comparison. Findings of
/// the kind `unmeasured` have yet to get their level.
KernelResult check_kernel(const Kernel& kernel, const Assessment& assessment, const BaselinePolicy& baseline,
                          const Labels& labels);

} // namespace kb
