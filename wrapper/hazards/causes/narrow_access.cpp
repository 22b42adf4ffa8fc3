#include "hazards/accesses.hpp"
#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_narrow_access(const Profile& profile, Tally& tally) {
  constexpr double k_word_bytes = 4;
  for (const Site& site : profile.memory_sites) {
    if (!site.uses_global_memory() || !site.loads_or_stores()) {
      continue;
    }
    const Access& access = *site.access;
    if (access.shape == Access::Shape::piecemeal) {
      const Cost waste = excess(access.cost, access.ideal) + avoidable_wait(access, k_enough_bytes_in_flight);
      tally.add(profile, site, waste * site.runs,
                {"each lane moves its record {} bytes at a time",
                 static_cast<double>(site.instruction->memory.bytes)});
    } else if (access.shape == Access::Shape::dense && access.batch_bytes < k_word_bytes) {
      tally.add(profile, site, avoidable_wait(access, k_enough_bytes_in_flight) * site.runs,
                {"a warp waits for {} bytes from memory", access.batch_bytes * k_lanes});
    }
  }
}

} // namespace

extern const Rule k_narrow_access_rule = {
    .cause = {.key = "narrow_access",
              .kind = Kind::hazard,
              .title = "narrow global memory access",
              .cure = "load and store 4 to 16 bytes at once, through an aligned type such as float4"},
    .find = find_narrow_access,
};

} // namespace kb::hazards
