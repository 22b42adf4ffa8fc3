#pragma once

#include "compare/race.hpp"
#include "tune/sweep.hpp"

namespace kb {

/// The kernel under one register cap, against the kernel as it is.
struct TimedCap {
  CapAttribute attribute;
  Figure registers; ///< These three are of the code that ran.
  Figure spills;
  Figure blocks_per_sm;
  std::optional<TimedRow> time;
  std::string problem; ///< Why there is no time.
};

struct TimedCaps {
  TimedCap built;
  std::vector<TimedCap> caps;      ///< Rising.
  std::optional<std::size_t> best; ///< The fastest of those that are faster.
  std::int64_t block_size = 0;     ///< Of the launch that took longest.
  std::string gpu;

  /// Whether no cap is known to be faster, though one may be or none was timed.
  bool is_open() const;
};

struct CapTrials {
  KernelBuild kernel;
  Demand demand;
  std::vector<std::int64_t> caps; ///< If empty, those at which the occupancy changes.
  fs::path build;
  std::vector<fs::path> objects; ///< Those in `build` that hold the kernel.
  std::string build_command;
  Argv command;
};

/// Whether the row may yet turn out faster by its threshold.
bool may_be_faster(const TimedRow& row);

/// Builds a copy of the build under each cap, and races it against one with none.
TimedCaps time_caps(const CapTrials& trials, RaceOptions options);

} // namespace kb
