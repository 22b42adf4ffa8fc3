#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// The same load from global memory: its address, and a sector or more from the second cache.
constexpr Cost k_unstaged_load = {.issue = measured::k_issue, .l1 = 1, .l2 = 2};

void find_shared_tiles(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (site.is_in(Space::shared) && site.is(Operation::load)) {
      const double words = std::max(site.instruction->memory.bytes / 4.0, 1.0);
      tally.add(site, k_unstaged_load * (words * site.runs), {"loads from shared memory"});
    }
  }
}

} // namespace

extern const Rule k_shared_tiles_rule = {
    .cause = {.key = "shared_tiles",
              .kind = Kind::asset,
              .title = "data reused from shared memory",
              .cure = "stage what several threads read in shared memory"},
    .find = find_shared_tiles,
};

} // namespace kb::hazards
