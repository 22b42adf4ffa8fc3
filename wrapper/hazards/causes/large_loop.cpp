#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_large_loop(const Profile& profile, Tally& tally) {
  if (profile.sites.size() <= k_instruction_cache) {
    return;
  }
  for (const Site& site : profile.sites) {
    if (site.loop != k_none && profile.trips[site.loop].size > k_instruction_cache) {
      const auto size = static_cast<double>(profile.trips[site.loop].size);
      tally.add(profile, site, {.stall = k_fetch_stall * site.runs}, {"the loop has {} instructions", size});
    }
  }
}

} // namespace

extern const Rule k_large_loop_rule = {
    .cause = {.key = "large_loop",
              .kind = Kind::hazard,
              .title = "a loop too large for the instruction cache",
              .cure = "unroll less, or inline less"},
    .find = find_large_loop,
};

} // namespace kb::hazards
