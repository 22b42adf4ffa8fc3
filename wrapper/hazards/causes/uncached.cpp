#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_uncached(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    const bool bypasses =
        site.is(Operation::load) && site.uses_global_memory() && site.instruction->memory.strong;
    const timing::Loop* loop = profile.loop_of(site);
    const bool polls = loop != nullptr && (loop->outline->polls || loop->outline->retries);
    if (bypasses && !polls && site.access->is_common) {
      tally.add(site, {.l2 = site.cost.l2, .waiting = site.cost.waiting},
                {"data that all blocks share is fetched anew each time"});
    }
  }
}

} // namespace

extern const Rule k_uncached_rule = {
    .cause = {.key = "uncached",
              .kind = Kind::hazard,
              .title = "loads that bypass the L1 cache",
              .cure = "drop volatile or __ldcg where no other block writes the data"},
    .find = find_uncached,
};

} // namespace kb::hazards
