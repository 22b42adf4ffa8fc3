#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// A float constant is part of its instruction. A double one takes two moves.
double constants_moved_for(const Profile& profile, const Site& site) {
  double count = 0;
  for (const Value& source : site.inputs->sources) {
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
      const double slots = 3 * constants_moved_for(profile, site);
      tally.add(profile, site, {.issue = slots * k_slot * site.runs, .fp64 = site.cost.fp64},
                {.text = "{} instructions", .name = site.instruction->mnemonic});
    } else if (site.is(Category::conversion) && converts_fp64(*site.instruction)) {
      const bool narrows = site.instruction->from == sass::Type::f64;
      tally.add(profile, site, site.cost,
                {narrows ? "a double is converted back" : "a value is converted to a double"});
    }
  }
}

} // namespace

extern const Rule k_fp64_rule = {
    .cause = {.key = "fp64",
              .kind = Kind::hazard,
              .title = "double-precision arithmetic",
              .cure = "end float literals in f, and call the float form of each maths function"},
    .find = find_fp64,
};

} // namespace kb::hazards
