#pragma once

#include "sass/lanes_value.hpp"

// What the lanes of a warp touch together. The lowest address is taken to be aligned.

namespace kb::hazards {

constexpr std::uint32_t k_sector_bytes = 32; ///< The least that memory delivers.
constexpr std::uint32_t k_line_bytes = 128;  ///< What the first cache, and shared memory, deliver in a cycle.

struct Footprint {
  double addresses = 0; ///< How many are distinct.
  double bytes = 0;
  double sectors = 0;
  double lines = 0;
  std::uint32_t stride = 0; ///< The least distance between two distinct addresses.
  double most_alike = 0;    ///< The most lanes at one address.
};

/// Of `width` bytes at each of the offsets, of which the least is zero.
Footprint footprint_of(sass::LaneNumbers offsets, std::uint32_t width);

/// The extra passes that shared memory needs, where the first `lanes` lanes want different words of one bank.
int bank_replays(const sass::LaneNumbers& offsets, std::uint32_t width, std::size_t lanes);

} // namespace kb::hazards
