#include "hazards/cures/cures.hpp"

namespace kb::hazards {
namespace {

void find_narrow_access(const Profile& profile, Tally& tally) {
  constexpr double k_word_bytes = 4;
  for (const Site& site : profile.memory_sites) {
    if (!site.uses_global_memory() || !site.loads_or_stores()) {
      continue;
    }
    const Access& access = *site.access;
    if (access.shape == Shape::piecemeal) {
      const Cost waste = excess(access.cost, access.ideal) * site.runs + avoidable_wait(site);
      tally.add(site, waste,
                {"each lane moves its record in {}-byte pieces",
                 static_cast<double>(site.instruction->memory.bytes)});
    } else if (access.shape == Shape::dense && site.batch_bytes < k_word_bytes) {
      tally.add(site, avoidable_wait(site),
                {"a warp waits for {} bytes from memory", site.batch_bytes * timing::k_lanes});
    }
  }
}

std::optional<WorkedCure> cure_narrow_access(const Profile& profile, const Demand& demand) {
  return cure_by_alignment(profile, demand, Shape::piecemeal);
}

} // namespace

extern const Rule k_narrow_access_rule = {
    .cause = {.key = "narrow_access",
              .kind = Kind::hazard,
              .title = "narrow global memory access",
              .cure = "move up to 16 bytes at once, through an aligned type such as float4, or give each "
                      "field an array"},
    .find = find_narrow_access,
    .work_out = cure_narrow_access,
};

} // namespace kb::hazards
