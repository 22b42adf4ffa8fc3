#pragma once

#include "hazards/traced_function.hpp"

// How often each loop goes round. Where the code does not say, a loop is taken to make a fixed number of its
// source's passes, so that one unrolled four times goes round a quarter as often.

namespace kb::hazards {

struct Trips {
  enum class Kind : std::uint8_t {
    counted, ///< By a constant step.
    strided, ///< By a run-time step, such as the size of the block or the grid.
    halving, ///< Or doubling, as in a tree of sums.
    retry,   ///< Until a compare-and-swap succeeds.
    spin,    ///< Until another thread says so.
    other,
  };

  Kind kind = Kind::other;
  double count = 1;
  std::uint32_t step = 0;   ///< Of a counted loop, without its sign.
  double lanes_staying = 1; ///< The share of the lanes in a pass, if they make different numbers of passes.
  Index size = 0;           ///< Its instructions, without those of the loops inside it.
  bool has_barrier = false;
  bool is_innermost = true;
};

/// For each loop.
std::vector<Trips> find_trips(const TracedFunction& traced);

} // namespace kb::hazards
