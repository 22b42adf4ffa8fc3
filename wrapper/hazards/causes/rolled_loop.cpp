#include "hazards/rule.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

/// Unrolling four times, as the compiler does by itself, drops the counting from three passes in four.
constexpr double k_saved_by_unrolling = 0.75;
constexpr double k_least_rolled_passes = 8;

void find_rolled_loop(const Profile& profile, Tally& tally) {
  const TracedFunction& traced = profile.traced;
  for (Index loop = 0; loop < profile.trips.size(); ++loop) {
    const Trips& trips = profile.trips[loop];
    if (trips.kind != Trips::Kind::counted || trips.step != 1 || !trips.is_innermost ||
        trips.count < k_least_rolled_passes) {
      continue;
    }
    const Index last = traced.flow().blocks[traced.flow().loops[loop].blocks.back()].end - 1;
    if (profile.site_of[last] == k_none) {
      continue;
    }
    const Site& branch = profile.sites[profile.site_of[last]];
    const auto counters = static_cast<double>(
        std::ranges::count_if(traced.lanes.carried[loop], &sass::Carried::has_constant_step));
    const Cost counting = {.issue = (counters + 2) * k_slot}; // With the test and the branch.
    tally.add(profile, branch, counting * (k_saved_by_unrolling * branch.runs),
              {"each pass spends {} instructions on counting", counters + 2});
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
