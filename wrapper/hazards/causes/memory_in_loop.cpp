#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// Past a barrier or in a wait, another thread may have changed the value.
bool may_be_changed_by_others(const Profile& profile, const Site& site) {
  const timing::LoopOutline& loop = *profile.loop_of(site)->outline;
  return loop.has_barrier || loop.polls || loop.retries;
}

void find_memory_in_loop(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (!site.loads_or_stores() || !(site.uses_global_memory() || site.is_in(Space::shared))) {
      continue;
    }
    const bool loads = site.is(Operation::load);
    const Cost saved = site.access->ideal * site.runs + Cost{.issue = site.cost.issue};
    if (site.is_invariant && site.loop != k_none && !may_be_changed_by_others(profile, site)) {
      const double passes = profile.loop_of(site)->passes;
      tally.add(site, saved * (1 - 1 / passes),
                {loads ? "each pass of a loop loads the same address"
                       : "each pass of a loop stores to the same address"});
    } else if (site.is_repeat) {
      tally.add(site, saved,
                {loads ? "the same address is loaded again" : "the same address is stored to again"});
    }
  }
}

} // namespace

extern const Rule k_memory_in_loop_rule = {
    .cause = {.key = "memory_in_loop",
              .kind = Kind::hazard,
              .title = "loads or stores repeated at one address",
              .cure = "mark the pointers __restrict__, drop volatile, or keep the value in a local variable"},
    .find = find_memory_in_loop,
};

} // namespace kb::hazards
