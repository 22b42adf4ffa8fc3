#pragma once

#include "budget/verdict.hpp"

namespace kb {

/// Puts a kernel's comparison into words. A kernel that was not compared is left to doubt_finding().
std::vector<Finding> baseline_findings(const Kernel& kernel, const Assessment& assessment,
                                       const BaselinePolicy& policy, const Labels& labels);

/// One line for all the kernels that were not compared for that reason, with its remedy.
Finding doubt_finding(Doubt reason, Finding::Kind kind, const std::vector<const Kernel*>& kernels);

} // namespace kb
