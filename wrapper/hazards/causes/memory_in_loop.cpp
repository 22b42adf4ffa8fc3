#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// Past a barrier or in a wait, another thread may have changed the value.
bool may_be_changed_by_others(const Profile& profile, const Site& site) {
  const timing::LoopOutline& loop = *profile.loop_of(site)->outline;
  return loop.has_barrier || loop.polls || loop.retries;
}

/// Whether the value that `reader` uses is made from one of the pass before, such as the counter. An address
/// of that kind is the same in two passes only by chance, as when it wraps round.
bool follows_the_passes(const Profile& profile, const Site& reader, const Value& value, int steps_left) {
  const Site* writer = profile.writer_of(value);
  if (writer == nullptr || writer->loop != reader.loop || steps_left == 0) {
    return false;
  }
  return writer->at >= reader.at || std::ranges::any_of(writer->inputs, [&](const Value& source) {
           return follows_the_passes(profile, *writer, source, steps_left - 1);
         });
}

bool keeps_its_address(const Profile& profile, const Site& site) {
  constexpr int k_most_steps = 6;
  return site.is_invariant && site.loop != k_none &&
         !follows_the_passes(profile, site, site.address, k_most_steps);
}

void find_memory_in_loop(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (!site.loads_or_stores() || !(site.uses_global_memory() || site.is_in(Space::shared))) {
      continue;
    }
    const bool loads = site.is(Operation::load);
    const Cost saved = site.access->ideal * site.runs + Cost{.issue = site.cost.issue};
    if (keeps_its_address(profile, site) && !may_be_changed_by_others(profile, site)) {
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
