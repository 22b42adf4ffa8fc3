#pragma once

#include "hazards/trips.hpp"

// How often each block runs: the hot path, and the cold ones.

namespace kb::hazards {

struct Heat {
  double runs = 0;          ///< By a warp, for each time that it enters the function.
  double lane_runs = 0;     ///< The same by one thread. It is less where the warp runs with lanes idle.
  bool is_optional = false; ///< Only unusual data or an option leads here, so it may never run.
  bool is_cold = false; ///< It is there for errors, or for extreme numbers.
};

/// For each block.
std::vector<Heat> find_heat(const TracedFunction& traced, std::span<const Trips> trips);

} // namespace kb::hazards
