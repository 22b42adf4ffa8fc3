#pragma once

#include "model/kernel.hpp"

namespace kb {

/// What the baseline has learnt of a kernel from a profile. The kernel's rows all have the same.
struct Usage {
  Figure share; ///< Of the GPU time, in per cent and rounded. Empty if the latest profile did not run it.
  /// Those that make up most of its time, the longest first. Where grids or arguments vary much, they are
  /// left out.
  std::vector<KernelLaunch> launches;
  /// Blocks that are larger, in threads or in dynamic shared memory, but take little time. They must still
  /// launch.
  std::vector<KernelLaunch> rare;
  std::string parameters; ///< As in CodeFacts, if any launch has arguments.

  bool operator==(const Usage&) const = default;
};

/// `share` is in per cent. Whatever `earlier` says is kept while it is still near the truth, so that the
/// noise of a second run changes nothing.
Usage learn_usage(const TimedLaunches& seen, double share, const std::string& parameters,
                  const std::optional<Usage>& earlier);

/// A launch that took much of the time, and that `usage` lacks; empty if it still describes them.
std::optional<KernelLaunch> unexpected_launch(const Usage& usage, const TimedLaunches& seen);

/// What holds of the usage of the kernel `old_name` for the one that continues it: nothing if its template
/// arguments have changed, and no arguments if its parameters have. `parameters` is empty if it is unknown.
std::optional<Usage> carry_usage(std::optional<Usage> usage, std::string_view old_name, std::string_view name,
                                 std::string_view parameters);

/// " share=40 launch=block:1024,grid:4096x8,shared:49152,4:2048 parameters=8,8,4,4"
std::string usage_text(const Usage& usage);
/// Reads one of those facts. False if `key` is none of them; an Error if the value is wrong.
bool read_usage_fact(std::string_view key, std::string_view value, std::optional<Usage>& usage);

} // namespace kb
