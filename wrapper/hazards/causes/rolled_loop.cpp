#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// Unrolling four times, as the compiler does by itself, drops the counting from three passes in four.
constexpr double k_saved_by_unrolling = 0.75;
constexpr double k_least_rolled_passes = 8;

void find_rolled_loop(const Profile& profile, Tally& tally) {
  constexpr double k_counting = 3; // An addition, a test and a branch.
  for (const Site& site : profile.sites) {
    const timing::Loop* loop = profile.loop_of(site);
    if (loop == nullptr || !site.is(Operation::branch) || loop->step != 1 || !loop->outline->is_innermost ||
        loop->passes < k_least_rolled_passes) {
      continue;
    }
    const sass::Flow& flow = profile.function_of(site).flow;
    if (flow.block_of[site.at] == flow.loops[flow.loop_of(site.at)].blocks.back()) {
      const Cost counting =
          integer_slots(k_counting * site.runs) + Cost{.waiting = k_counting * site.cost.waiting};
      tally.add(site, counting * k_saved_by_unrolling,
                {"each pass spends {} instructions on counting", k_counting});
    }
  }
}

} // namespace

extern const Rule k_rolled_loop_rule = {
    .cause = {.key = "rolled_loop",
              .kind = Kind::hazard,
              .title = "a short loop that is not unrolled",
              .cure = "drop #pragma unroll 1, or move the early exit or the volatile asm out of the loop"},
    .find = find_rolled_loop,
};

} // namespace kb::hazards
