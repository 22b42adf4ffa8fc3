#include "hazards/routines.hpp"
#include "hazards/rule.hpp"

#include <set>

namespace kb::hazards {
namespace {

using Block = std::pair<Index, Index>; ///< A function, and one of its blocks.

Block block_of(const Profile& profile, const Site& site) {
  return {site.function, profile.function_of(site).flow.block_of[site.at]};
}

/// The conversions in a division or a routine are counted with it.
std::set<Block> blocks_with_routines(const Profile& profile) {
  std::set<Block> found;
  for (const Site& site : profile.sites) {
    if (is_integer_reciprocal(profile, site) || routine_marked_by(site) != nullptr) {
      found.insert(block_of(profile, site));
    }
  }
  return found;
}

void find_conversions(const Profile& profile, Tally& tally) {
  const std::set<Block> routines = blocks_with_routines(profile);
  for (const Site& site : profile.sites) {
    const bool is_slow =
        site.is(Category::conversion) && site.cost.special + site.cost.fp64 > 0 && !site.converts_doubles();
    if (is_slow && !profile.function_of(site).internal && !routines.contains(block_of(profile, site))) {
      tally.add(site, site.cost, {"a conversion or a rounding runs on the special function unit"});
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
