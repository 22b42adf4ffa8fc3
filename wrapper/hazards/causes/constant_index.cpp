#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_constant_index(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (site.access && site.is_in(Space::constant)) {
      const Access& access = *site.access;
      tally.add(profile, site, excess(access.cost, access.ideal) * site.runs,
                {"about {} addresses are served one after another", access.cost.l1 / access.ideal.l1});
    }
  }
}

} // namespace

extern const Rule k_constant_index_rule = {
    .cause = {.key = "constant_index",
              .kind = Kind::hazard,
              .title = "constant memory indexed by lane",
              .cure = "keep a table that lanes index separately in shared or global memory"},
    .find = find_constant_index,
};

} // namespace kb::hazards
