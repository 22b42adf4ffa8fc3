#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_wide_access(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    const double words = site.instruction->memory.bytes / 4.0;
    if (words < 2 || !site.loads_or_stores() || !(site.uses_global_memory() || site.is_in(Space::shared))) {
      continue;
    }
    const Access& access = *site.access;
    const Cost each = {.issue = measured::k_issue,
                       .l1 = access.ideal.l1,
                       .l2 = site.is(Operation::store) ? access.ideal.l2 : 0,
                       .waiting = access.ideal.waiting};
    tally.add(site, each * ((words - 1) * site.runs), {"{} bytes a lane", words * 4});
  }
}

} // namespace

extern const Rule k_wide_access_rule = {
    .cause = {.key = "wide_access",
              .kind = Kind::asset,
              .title = "wide loads and stores",
              .cure = "keep the type aligned to 8 or 16 bytes, and access it whole"},
    .find = find_wide_access,
};

} // namespace kb::hazards
