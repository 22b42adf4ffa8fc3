#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_atomics(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (profile.is_in_loop(site, Trips::Kind::retry)) {
      // A native atomic would take the place of the whole loop.
      const double swaps = site.is_atomic() ? site.runs / profile.trips[site.loop].count : 0;
      const Cost native = site.access ? site.access->ideal * swaps : Cost();
      tally.add(profile, site, excess(site.cost, native), {"an atomic is a loop of compare-and-swap"});
    } else if (site.is_atomic() && site.access) {
      const Access& access = *site.access;
      const Value& address = site.inputs->address;
      const std::string_view text = address.is_uniform() ? "all lanes update one address"
                                    : address.is_regular()
                                        ? "many warps update the same addresses"
                                        : "each lane updates an address that its data picks";
      tally.add(profile, site, excess(access.cost, access.ideal) * site.runs, {text});
    }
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
