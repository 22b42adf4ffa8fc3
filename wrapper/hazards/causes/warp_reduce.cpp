#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// Five shuffles and additions, less the reduction.
constexpr Cost k_reduction_by_shuffles = {.issue = 9 * measured::k_issue, .l1 = 4};

void find_warp_reduce(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (site.is(Operation::reduce) && site.is(Category::warp)) {
      tally.add(site, k_reduction_by_shuffles * site.runs,
                {.text = "{}", .name = site.instruction->mnemonic});
    }
  }
}

} // namespace

extern const Rule k_warp_reduce_rule = {
    .cause = {.key = "warp_reduce",
              .kind = Kind::asset,
              .title = "warp reductions in one instruction",
              .cure = "use the __reduce_add_sync family, which needs sm_80"},
    .find = find_warp_reduce,
};

} // namespace kb::hazards
