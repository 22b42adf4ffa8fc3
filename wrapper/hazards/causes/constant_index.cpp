#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_constant_index(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.memory_sites) {
    if (site.is_in(Space::constant)) {
      const Access& access = *site.access;
      const double addresses = access.cost.l1 / access.ideal.l1 / timing::assumed::k_constant_address;
      const std::string_view text = addresses > 1 ? "about {} addresses are served one after another"
                                                  : "a loop reads constants at a run-time index";
      tally.add(site, excess(access.cost, access.ideal) * site.runs, {text, addresses});
    }
  }
}

} // namespace

extern const Rule k_constant_index_rule = {
    .cause = {.key = "constant_index",
              .kind = Kind::hazard,
              .title = "constant memory at a run-time index",
              .cure = "keep the table in shared or global memory, or let its index be a constant"},
    .find = find_constant_index,
};

} // namespace kb::hazards
