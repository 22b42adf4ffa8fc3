#pragma once

#include "sass/function.hpp"
#include "sass/lanes_value.hpp"

// How each value varies across the lanes of a warp: one data-flow pass over a function's flow graph.
//
// The launch is not in the code, so the pass describes a typical warp of a typical launch:
//  - blockDim.x is a multiple of 32, so that lanes differ in threadIdx.x and in nothing else;
//  - the warp does not straddle a bound, so a test such as `i < n`, a clamp, a wrap at a large mask and a
//    division by a run-time number come out alike in all its lanes;
//  - a run-time factor of the lane, such as a row's pitch, is large.

namespace kb::sass {

constexpr std::size_t k_kept_sources = 4;

/// What one instruction reads. Sources and address are unset in code that is never reached.
struct Inputs {
  Value guard = constant_value(1);
  Value address;                             ///< Of a memory access, in bytes.
  std::array<Value, k_kept_sources> sources; ///< The first ones, already negated where the operand is.
};

/// A register that a loop changes from one pass to the next.
struct Carried {
  Operand reg;
  Value entering; ///< Before the first pass.
  Value at_top;   ///< At the top of any pass.
  Value next;     ///< At the end of that pass.

  /// What a pass adds: a constant, or else a stand-in.
  std::uint32_t step() const { return next.base - at_top.base; }
  bool has_constant_step() const { return step() != 0 && are_near(next.base, at_top.base); }
};

struct Lanes {
  Patterns patterns;
  std::vector<Inputs> inputs;                ///< For each instruction.
  std::vector<std::vector<Carried>> carried; ///< For each loop, those that are regular or that count.
  Origins indices_read = 0;                  ///< Which of threadIdx and blockIdx the function reads.
};

/// The stand-ins for blockDim.x, and for that times gridDim.x.
constexpr std::uint32_t k_block_width = stand_in(0, 0) * k_warp_size;
constexpr std::uint32_t k_grid_threads = k_block_width * stand_in(0, 12);

/// Follows one of the code's functions, whose arguments in registers are unknown. Time and memory are linear
/// in its size.
Lanes find_lanes(const Code& code, Index function);

} // namespace kb::sass
