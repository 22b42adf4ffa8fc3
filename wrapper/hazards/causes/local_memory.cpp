#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_local_memory(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    // The frames of a recursive function are a cost of its calls.
    if (site.is_in(Space::local) && !profile.is_recursive[site.function]) {
      const bool is_indexed = site.instruction->memory.base.value != sass::k_stack_pointer;
      tally.add(site, site.cost,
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
    .is_plain_to_see = true,
};

} // namespace kb::hazards
