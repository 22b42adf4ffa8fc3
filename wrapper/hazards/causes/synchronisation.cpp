#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_synchronisation(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    const bool sleeps = site.cost.stall > 0 && is_named(*site.instruction, "NANOSLEEP");
    if (site.is(Operation::barrier)) {
      tally.add(profile, site, site.cost, {"a block-wide barrier, with little work beside it"});
    } else if (site.is(Operation::fence) && site.cost.stall > 0) {
      tally.add(profile, site, site.cost, {"a memory fence"});
    } else if (sleeps && !profile.is_in_loop(site, Trips::Kind::spin)) {
      tally.add(profile, site, site.cost, {"a sleep"});
    }
  }
}

} // namespace

extern const Rule k_synchronisation_rule = {
    .cause = {.key = "synchronisation",
              .kind = Kind::hazard,
              .title = "barriers or fences on the hot path",
              .cure = "synchronise once for more work, and exchange within a warp by shuffles"},
    .find = find_synchronisation,
};

} // namespace kb::hazards
