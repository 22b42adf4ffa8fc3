#include "hazards/cures/cures.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

/// Of two cures, the one that is tried later must take no more than this part of the other's time.
constexpr double k_shape_margin = 0.9;

bool exchanges_in_warp(const Profile& profile) {
  return std::ranges::any_of(
      profile.sites, [](const Site& site) { return site.is(Category::warp) || site.is(Operation::mma); });
}

/// Code that has the block's shape in its constants, or in a shared tile, works with no other.
bool takes_any_shape(const Profile& profile) {
  const auto& [x, y, z] = profile.outline->reads_block_size;
  return x && y && profile.shared_uses.empty();
}

/// With as many threads in a block, and a grid that covers as much.
timing::Setting with_width(timing::Setting setting, std::int64_t width) {
  const Extent block = {width, setting.block[0] * setting.block[1] / width, setting.block[2]};
  for (std::size_t axis = 0; axis < 2 && setting.is_grid_known; ++axis) {
    setting.grid[axis] = (setting.grid[axis] * setting.block[axis] + block[axis] - 1) / block[axis];
  }
  setting.block = block;
  return setting;
}

} // namespace

std::optional<WorkedCure> cure_by_block_shape(const Profile& profile, const Demand& demand) {
  const timing::Setting& now = profile.setting;
  const auto& [width, height, depth] = now.block;
  if (!profile.outline->reads_thread[1] || exchanges_in_warp(profile)) {
    return std::nullopt;
  }
  std::optional<WorkedCure> best;
  const auto consider = [&](const timing::Setting& setting, std::string text) {
    if (const double time = time_under(profile, demand, setting);
        !best || time < k_shape_margin * best->time) {
      best = {std::move(text), time};
    }
  };
  const bool can_reshape = takes_any_shape(profile);
  // The launch keeps its block, so the code gets that block turned round.
  if ((can_reshape && width > height) || width == height) {
    timing::Setting swapped = with_width(now, height);
    swapped.rewrite.swaps_axes = true;
    consider(swapped, "swap x and y in the kernel's indices and in the grid, so that threadIdx.x steps along "
                      "the memory");
  }
  for (const std::int64_t other : {32, 16, 8, 4}) {
    if (can_reshape && now.is_shape_known && other != width && width * height % other == 0) {
      consider(with_width(now, other),
               sprint("launch blocks of {} x {} threads instead of {} x {}, and a grid to match", other,
                      width * height / other, width, height));
    }
  }
  return best;
}

} // namespace kb::hazards
