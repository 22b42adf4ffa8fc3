#pragma once

#include "budget/kernel_check.hpp"

namespace kb {

/// Holds a kernel to the rules' `forbid` and `require`, and its hazards and assets to those of `recorded`,
/// which is null if it has no row to be compared with.
void check_hazards(const Kernel& kernel, const Policy& policy, const BaselinePolicy& baseline,
                   const Match* recorded, const Labels& labels, KernelResult& result);

/// For a kernel that has no summary of this version.
Unchecked why_hazards_are_unknown(const Kernel& kernel);

/// One finding for all the kernels whose hazards went unchecked for that reason.
Finding unchecked_hazards(Unchecked reason, const std::vector<const Kernel*>& kernels);

/// A finding at the place of a hazard, with what it is and its cure. `predicate` is like "has bank
/// conflicts".
Finding hazard_finding(const Kernel& kernel, const hazards::Cause& cause, std::string_view predicate);

} // namespace kb
