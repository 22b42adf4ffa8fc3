#pragma once

#include "model/estimate.hpp"
#include "model/kernel.hpp"

namespace kb::sass {
struct Code;
}

namespace kb::hazards {

/// Where the model expects a kernel's time to go.
struct TimeSplit {
  struct Unit {
    std::string_view name; ///< "memory bandwidth"
    double busy = 0;       ///< The part of the time for which it is in use, from 0 to 1.
  };
  struct Line {
    Location place;
    double share = 0; ///< From 0 to 1.
  };
  struct OtherBound {
    Guess guess = Guess::usual;
    std::string_view unit;
  };

  KernelLaunch launch; ///< As it was modelled. The block is always filled in, the grid only if it is known.
  std::vector<Unit> units;        ///< Those that matter. The first is the busiest, and bounds the kernel.
  std::vector<OtherBound> others; ///< The guesses under which another one does.
  std::vector<Line> lines;        ///< The largest first; none if the code has no lines.
  std::string remedy;             ///< What would make it faster; empty if it does nothing.
};

/// Empty if some of the code is not understood.
std::optional<TimeSplit> split_time(const Kernel& kernel, const sass::Code& code, const KernelLaunch& launch);

} // namespace kb::hazards
