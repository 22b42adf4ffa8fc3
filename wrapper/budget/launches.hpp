#pragma once

#include "budget/verdict.hpp"
#include "model/known_launches.hpp"

// How a kernel is taken to be launched. Each part comes from the first of these that has it: the command
// line, a rule, a profile among the inputs, the baseline, and the kernel's own launch bound.

namespace kb {

/// Sets the assessment's usage, launches, demand and occupancy. Its policy must be set; `match` is null
/// without a baseline.
void assess_launches(const Kernel& kernel, const Match* match, Figure block_size, Figure dynamic_shared,
                     Assessment& assessment);

/// Where the kernel no longer launches as the baseline has learnt, or a profile shows it launched otherwise.
/// `is_reported` says that growth of its figures fails it already.
std::vector<Finding> check_learnt_launches(const Kernel& kernel, const Assessment& assessment,
                                           bool is_reported);

/// The launch that its time is modelled at; all unknown if nothing is declared or learnt.
KernelLaunch known_launch(const Kernel& kernel, const Assessment& assessment);

/// `verdict` is about those kernels.
KnownLaunches known_launches(const std::vector<Kernel>& kernels, const Verdict& verdict);

/// "it took 45% of the GPU time in the profile, launched as ..."; empty if no profile says.
std::string usage_note(const Assessment& assessment);

/// A warning if the profile is incomplete, and one for each kernel that it lacks and that has a large share
/// in the baseline.
std::vector<Finding> check_run(const Run& run, const BuildMatch& build);

} // namespace kb
