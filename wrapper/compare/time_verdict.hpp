#pragma once

#include "compare/pairs.hpp"
#include "compare/work.hpp"

namespace kb {

/// In the order of the listing.
enum class Speed : std::uint8_t {
  slower,  ///< Surely by more than its threshold.
  unknown, ///< It may be.
  moved,   ///< It takes longer, but other work has shrunk by as much.
  added,
  removed,
  faster,
  same, ///< Surely no slower than its threshold allows.
};

/// "slower", "cannot tell"
std::string_view speed_name(Speed speed);

struct TimedRow {
  WorkPair pair;
  WorkItem before; ///< Each with the time of a usual run.
  WorkItem after;
  std::optional<TimeRatio> ratio; ///< Empty if only one side has it.
  Speed speed = Speed::same;
  bool is_slight = false; ///< It cannot be told, but is too little to hold up the verdict.
  std::vector<Remark> reasons;

  double loss() const { return after.time.nanoseconds - before.time.nanoseconds; }
  /// The gate fails it, and the GPU finds no loss.
  bool is_cleared() const { return pair.fails_gate && ratio && speed > Speed::unknown; }
};

struct TimeVerdict {
  TimedRow whole;
  std::vector<TimedRow> rows; ///< The worst first.
  Speed speed = Speed::same;  ///< Slower or unknown if any row is; else that of the whole.
  std::int64_t runs = 1;      ///< Of each side, with any that was left out as warm-up.
  std::string gpu;
  std::vector<std::string> notes;

  Outcome outcome() const;
};

/// Both sides have as many runs, each with the work that `pairs` names. `look` counts the calls for these
/// commands, from one. A pure function.
TimeVerdict judge_times(const WorkPairs& pairs, std::span<const Work> before, std::span<const Work> after,
                        std::int64_t look);

} // namespace kb
