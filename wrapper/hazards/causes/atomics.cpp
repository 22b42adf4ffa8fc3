#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_atomics(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (!site.is_atomic()) {
      continue;
    }
    const bool retries = site.loop != k_none && profile.loop_of(site)->outline->retries;
    const std::string_view text = retries ? "an atomic is a loop of compare-and-swap"
                                  : site.address.is(timing::k_loaded)
                                      ? "each lane updates an address that its data picks"
                                  : site.access->stride == 0 ? "all lanes update one address"
                                                             : "many warps update the same addresses";
    tally.add(site, excess(site.access->cost, site.access->ideal) * site.runs, {text});
  }
}

} // namespace

extern const Rule k_atomics_rule = {
    .cause = {.key = "atomics",
              .kind = Kind::hazard,
              .title = "contended atomics",
              .cure = "sum in registers, across the warp or in shared memory first, and use a type that has "
                      "a native atomic"},
    .find = find_atomics,
};

} // namespace kb::hazards
