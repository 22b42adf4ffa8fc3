#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_synchronisation(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (site.is(Operation::barrier)) {
      tally.add(site, site.cost, {"a block-wide barrier, with little work beside it"});
    } else if (site.is(Operation::fence)) {
      tally.add(site, site.cost, {"a memory fence"});
    } else if (site.is(Operation::sleep) && !(site.loop != k_none && profile.loop_of(site)->outline->polls)) {
      tally.add(site, site.cost, {"a sleep"});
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
