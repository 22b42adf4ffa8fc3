#include "hazards/rule.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

/// With fewer waits than this, straight code has little to gather.
constexpr int k_least_serial_waits = 4;

/// Narrower batches are `narrow_access`. Wider ones differ by the unroll factor, which should not matter. A
/// load whose address was itself loaded has to wait, and is not dense.
bool waits_alone(const Site& site) {
  constexpr double k_word_bytes = 4;
  return site.batch_bytes == k_word_bytes && site.access->shape == Shape::dense && !site.is_optional;
}

void find_serial_loads(const Profile& profile, Tally& tally) {
  const auto straight_waits = std::ranges::count_if(
      profile.memory_sites, [](const Site& site) { return site.loop == k_none && waits_alone(site); });
  for (const Site& site : profile.memory_sites) {
    const bool repeats = site.loop != k_none || straight_waits >= k_least_serial_waits;
    if (repeats && waits_alone(site)) {
      tally.add(site, avoidable_wait(site), {"each load of a word is waited for before the next starts"});
    }
  }
}

} // namespace

extern const Rule k_serial_loads_rule = {
    .cause = {.key = "serial_loads",
              .kind = Kind::hazard,
              .title = "loads that wait for each other",
              .cure = "mark the pointers __restrict__ and let the loop unroll, or load several elements "
                      "before using any"},
    .find = find_serial_loads,
};

} // namespace kb::hazards
