#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_read_only_loads(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (site.instruction->memory.read_only && !site.is_optional) {
      // Other loads cannot pass a store, so each may have to be waited for alone.
      const bool is_batched = !site.access->is_common && site.batch_bytes == 0;
      const Cost alone = Cost{.l1 = site.access->ideal.l1} + (is_batched ? wait_for_memory(profile) : Cost());
      tally.add(site, alone * site.runs, {"the compiler knows that no store changes the data"});
    }
  }
}

} // namespace

extern const Rule k_read_only_loads_rule = {
    .cause = {.key = "read_only_loads",
              .kind = Kind::asset,
              .title = "loads through the read-only path",
              .cure = "mark the pointers const and __restrict__, or load with __ldg"},
    .find = find_read_only_loads,
};

} // namespace kb::hazards
