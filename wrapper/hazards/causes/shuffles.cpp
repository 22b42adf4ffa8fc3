#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// A store to shared memory and a barrier, beside the load.
constexpr Cost k_exchange_in_memory = {.issue = 2 * measured::k_issue, .l1 = 1, .stall = 1};

void find_shuffles(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    // A reduction does the work of five shuffles, so to change to one loses nothing.
    if (site.is(Operation::shuffle) || (site.is(Operation::reduce) && site.is(Category::warp))) {
      tally.add(site, k_exchange_in_memory * site.runs, {"lanes exchange values in registers"});
    }
  }
}

} // namespace

extern const Rule k_shuffles_rule = {
    .cause = {.key = "shuffles",
              .kind = Kind::asset,
              .title = "warp shuffles",
              .cure = "exchange values within a warp with the __shfl_sync family"},
    .find = find_shuffles,
};

} // namespace kb::hazards
