#include "hazards/rule.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

/// A float constant is part of its instruction. A double one takes two moves.
double constants_moved_for(const Profile& profile, const Site& site) {
  double count = 0;
  for (const Value& source : site.inputs) {
    const Site* writer = profile.writer_of(source);
    count += source.is_constant() && writer && writer->loop == site.loop ? 1 : 0;
  }
  return count;
}

void find_fp64(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (site.is(Category::fp64)) {
      // A float instruction would take its slot, unless it is one of the many more terms of a double's
      // series.
      const double moves = 3 * constants_moved_for(profile, site);
      tally.add(site,
                {.issue = moves * measured::k_issue * site.runs,
                 .fp64 = site.cost.fp64,
                 .waiting = site.cost.waiting / 2},
                {.text = "{} instructions", .name = site.instruction->mnemonic});
    } else if (site.is(Category::conversion) && site.converts_doubles()) {
      const bool narrows = site.instruction->from == sass::Type::f64;
      tally.add(site, site.cost,
                {narrows ? "a double is converted back" : "a value is converted to a double"});
    }
  }
}

/// A stray double begins and ends in a conversion. Doubles that are loaded or stored are the kernel's data.
bool has_double_data(const Profile& profile) {
  return std::ranges::any_of(profile.sites, [&](const Site& site) {
    return std::ranges::any_of(site.inputs, [&](const Value& source) {
      const Site* writer = profile.writer_of(source);
      const bool is_loaded = writer != nullptr && writer->uses_global_memory() && site.is(Category::fp64);
      const bool is_stored = writer != nullptr && writer->is(Category::fp64) && site.uses_global_memory();
      return !site.is_cold && (is_loaded || is_stored);
    });
  });
}

} // namespace

extern const Rule k_fp64_rule = {
    .cause = {.key = "fp64",
              .kind = Kind::hazard,
              .title = "double-precision arithmetic",
              .cure = "end float literals in f, and call the float form of each maths function"},
    .find = find_fp64,
    .is_meant = has_double_data,
    .is_plain_to_see = true,
};

} // namespace kb::hazards
