#pragma once

#include "budget/verdict.hpp"

namespace kb {

constexpr std::int64_t k_most_registers = 255;
constexpr std::int64_t k_usual_block_size = 256;

/// The launch that `explain` and `tune` reason about.
struct AssumedLaunch {
  Demand demand;
  bool guessed = false; ///< Nothing declares a block size, so it is k_usual_block_size.
};

/// Empty if the kernel's occupancy cannot be worked out.
std::optional<AssumedLaunch> assumed_launch(const Assessment& assessment);

/// The register counts that give one number of resident blocks.
struct RegisterBand {
  std::int64_t least = 0;
  std::int64_t most = 0;
  Occupancy occupancy;

  bool holds(std::int64_t registers) const { return least <= registers && registers <= most; }
};

Occupancy occupancy_with(Demand demand, std::int64_t registers);

/// The bands from 1 to 255 registers, in that order.
std::vector<RegisterBand> register_bands(const Demand& demand);

/// A block size to suggest in place of one that is too large, in whole warps.
inline std::int64_t half_block(std::int64_t threads) {
  return (threads + 63) / 64 * 32;
}

} // namespace kb
