#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_generic_access(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (site.is_in(Space::generic) && site.loads_or_stores()) {
      tally.add(site, (slots(3) + Cost{.l1 = timing::assumed::k_generic_access}) * site.runs,
                {"each access must find out whether the memory is shared or global"});
    }
  }
}

} // namespace

extern const Rule k_generic_access_rule = {
    .cause = {.key = "generic_access",
              .kind = Kind::hazard,
              .title = "accesses through generic pointers",
              .cure = "let each pointer lead to one memory space only, or pick the space with a template"},
    .find = find_generic_access,
};

} // namespace kb::hazards
