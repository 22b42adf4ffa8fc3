#include "hazards/cures/cures.hpp"

namespace kb::hazards {
namespace {

void find_bank_conflicts(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (site.is_in(Space::shared) && site.loads_or_stores()) {
      const Access& access = *site.access;
      tally.add(site, excess(access.cost, access.ideal) * site.runs,
                {"the conflict is {}-way", access.cost.l1 / access.ideal.l1});
    }
  }
}

} // namespace

extern const Rule k_bank_conflicts_rule = {
    .cause = {.key = "bank_conflicts",
              .kind = Kind::hazard,
              .title = "shared memory bank conflicts",
              .cure =
                  "pad each row to an odd number of 4-byte words, or let threadIdx.x pick the last index"},
    .find = find_bank_conflicts,
    .work_out = cure_by_layout,
};

} // namespace kb::hazards
