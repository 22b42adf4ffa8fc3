#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_local_memory(const Profile& profile, Tally& tally) {
  if (profile.is_recursive) {
    return; // Its frames are a cost of the calls.
  }
  for (const Site& site : profile.memory_sites) {
    if (site.is_in(Space::local)) {
      const bool is_indexed = site.inputs->address.varies() || site.inputs->address.loop_depth > 0;
      tally.add(profile, site, site.cost,
                {is_indexed ? "an array with a run-time index is kept in local memory"
                            : "a spilled register or an array is kept in local memory"});
    }
  }
}

} // namespace

extern const Rule k_local_memory_rule = {
    .cause =
        {.key = "local_memory",
         .kind = Kind::hazard,
         .title = "local memory traffic",
         .cure = "index arrays by constants, in loops that unroll fully, or allow the kernel more registers"},
    .find = find_local_memory,
};

} // namespace kb::hazards
