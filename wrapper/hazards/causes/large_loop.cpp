#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_large_loop(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    const double size = site.loop == k_none ? 0 : profile.loop_of(site)->outline->size;
    if (size > measured::k_cached_instructions) {
      tally.add(site, {.issue = (measured::k_fetched_issue - measured::k_issue) * site.runs},
                {"the loop has {} instructions", size});
    }
  }
}

} // namespace

extern const Rule k_large_loop_rule = {
    .cause = {.key = "large_loop",
              .kind = Kind::hazard,
              .title = "a loop too large for the instruction cache",
              .cure = "unroll less, or inline less"},
    .find = find_large_loop,
};

} // namespace kb::hazards
