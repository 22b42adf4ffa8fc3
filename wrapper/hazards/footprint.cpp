#include "hazards/footprint.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

constexpr std::uint32_t k_bank_count = 32;
constexpr std::uint32_t k_bank_bytes = 4;

/// How many units of that size the ranges cover.
template <std::uint64_t unit>
double units_covered(const sass::LaneNumbers& sorted, std::uint32_t width) {
  std::uint64_t count = 0;
  std::uint64_t next_new = 0;
  for (const std::uint64_t offset : sorted) {
    const std::uint64_t end = (offset + width + unit - 1) / unit;
    count += end - std::max(offset / unit, next_new);
    next_new = end;
  }
  return static_cast<double>(count);
}

} // namespace

Footprint footprint_of(sass::LaneNumbers offsets, std::uint32_t width) {
  std::ranges::sort(offsets);
  Footprint footprint = {.addresses = 1,
                         .bytes = units_covered<1>(offsets, width),
                         .sectors = units_covered<k_sector_bytes>(offsets, width),
                         .lines = units_covered<k_line_bytes>(offsets, width),
                         .most_alike = 1};
  double alike = 1;
  for (std::size_t lane = 1; lane < offsets.size(); ++lane) {
    const std::uint32_t gap = offsets[lane] - offsets[lane - 1];
    alike = gap == 0 ? alike + 1 : 1;
    footprint.most_alike = std::max(footprint.most_alike, alike);
    if (gap != 0) {
      footprint.addresses += 1;
      footprint.stride = footprint.stride == 0 ? gap : std::min(footprint.stride, gap);
    }
  }
  return footprint;
}

int bank_replays(const sass::LaneNumbers& offsets, std::uint32_t width, std::size_t lanes) {
  // Wide accesses are served half or a quarter of the warp at a time, and only lanes served together clash.
  const std::uint32_t served_width = std::clamp(width, k_bank_bytes, k_line_bytes);
  const std::size_t together = k_line_bytes / served_width;
  sass::LaneNumbers words{};
  std::ranges::transform(offsets, words.begin(), [](std::uint32_t offset) { return offset / k_bank_bytes; });
  int replays = 0;
  for (std::size_t first = 0; first + together <= std::min(lanes, words.size()); first += together) {
    const auto group = std::span(words).subspan(first, together);
    std::ranges::sort(group);
    std::array<int, k_bank_count> wanted{};
    for (std::size_t lane = 0; lane < together; ++lane) {
      wanted[group[lane] % k_bank_count] += lane == 0 || group[lane] != group[lane - 1] ? 1 : 0;
    }
    replays += std::ranges::max(wanted) - 1;
  }
  return replays;
}

} // namespace kb::hazards
