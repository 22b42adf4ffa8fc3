#pragma once

#include "model/kernel.hpp"

namespace kb {

/// Merges the profiles of two processes, ranks or machines.
void add_run(Run& to, const Run& from);

/// The part of the run's GPU time that `timing` took, in per cent.
double share_of(const Timing& timing, const Run& run);

/// "47%", "0.3%", "<0.1%"
std::string share_text(double percent);
/// "812 ns", "74.1 us", "1.25 s"
std::string time_text(double nanoseconds);
/// "256", "32x8"; "?" if it is unknown.
std::string extent_text(const Extent& extent);
/// "4096x8 blocks of 256 threads, 2048 bytes of dynamic shared memory, argument 4 = 2048"
std::string launch_text(const KernelLaunch& launch);

/// The launches, with the one that took the most time first.
std::vector<std::pair<KernelLaunch, Timing>> by_time(const TimedLaunches& launches);

} // namespace kb
