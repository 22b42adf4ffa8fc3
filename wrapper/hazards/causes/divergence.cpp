#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_divergence(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (site.busy_lanes < 1) {
      const bool is_by_trips = site.loop != k_none && profile.loop_of(site)->is_uneven;
      const std::string_view text = is_by_trips ? "the lanes go round a loop different numbers of times"
                                                : "this runs with about {} of the 32 lanes";
      tally.add(site,
                (site.cost.on_chip() + Cost{.waiting = site.access ? 0 : site.cost.waiting}) *
                    (1 - site.busy_lanes),
                {text, site.busy_lanes * timing::k_lanes});
    }
  }
}

} // namespace

extern const Rule k_divergence_rule = {
    .cause = {.key = "divergence",
              .kind = Kind::hazard,
              .title = "lanes of a warp that take different paths",
              .cure = "branch on something that a whole warp shares, or spread the work over the lanes"},
    .find = find_divergence,
};

} // namespace kb::hazards
