#include "hazards/routines.hpp"
#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// For each block, whether it holds a division or a routine, whose conversions are counted with it.
std::vector<bool> blocks_with_routines(const Profile& profile) {
  std::vector<bool> found(profile.traced.flow().blocks.size());
  for (const Site& site : profile.sites) {
    if (is_integer_reciprocal(profile.traced, site.at) || routine_marked_by(profile.traced, site.at)) {
      found[profile.traced.flow().block_of[site.at]] = true;
    }
  }
  return found;
}

void find_conversions(const Profile& profile, Tally& tally) {
  std::vector<bool> has_routine;
  for (const Site& site : profile.sites) {
    if (!site.is(Category::conversion) || site.cost.special == 0 || converts_fp64(*site.instruction)) {
      continue;
    }
    if (has_routine.empty()) {
      has_routine = blocks_with_routines(profile);
    }
    if (!has_routine[profile.traced.flow().block_of[site.at]]) {
      tally.add(profile, site, site.cost, {"a conversion or a rounding runs on the special function unit"});
    }
  }
}

} // namespace

extern const Rule k_conversions_rule = {
    .cause = {.key = "conversions",
              .kind = Kind::hazard,
              .title = "conversions between number types",
              .cure = "keep the value in one type, and keep what becomes a float to 32 bits"},
    .find = find_conversions,
};

} // namespace kb::hazards
