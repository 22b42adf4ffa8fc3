#pragma once

#include "model/launch.hpp"
#include "timing/rewrite.hpp"

namespace kb::timing {

/// A launch with every gap filled.
struct Setting {
  Extent block{};
  Extent grid{};
  bool is_size_known = false; ///< This and the next are of the block.
  bool is_shape_known = false;
  bool is_grid_known = false;
  ArgumentValues arguments; ///< Those that are known.
  double resident_warps = 0;
  bool is_warm = false; ///< All the data is in the second cache.

  // The words of the other arguments.
  std::uint32_t size = 0;
  ArgumentWords ones = 0;
  ArgumentWords zeros = 0;
  bool has_modes = true; ///< A test of one for some special value may hold.
  /// Takes both ways at each branch on a guess, for a kernel that would otherwise do nothing.
  bool is_eager = false;

  Rewrite rewrite;

  std::int64_t warps() const { return (volume(block) + 31) / 32; }
  double blocks() const { return static_cast<double>(grid[0]) * static_cast<double>(grid[1] * grid[2]); }
};

/// What a run has seen the kernel do with the words that were guessed.
struct ArgumentRoles {
  ArgumentWords bounds = 0;      ///< Something was tested for being less or more than one.
  ArgumentWords strides = 0;     ///< One multiplied a number that differs between lanes.
  ArgumentWords options = 0;     ///< One was tested for zero.
  ArgumentWords high_halves = 0; ///< Of 64-bit members of structures.
  bool picks_a_mode = false;
  bool limits_a_loop = false;
};

} // namespace kb::timing
