#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

bool adds_own_product(const Profile& profile, const Site& site, const Value& term) {
  const Site* product = profile.writer_of(term);
  return product && product->is(Operation::fmul) && product->is(site.instruction->category) &&
         product->loop == site.loop;
}

void find_unfused_math(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    const auto& sources = site.inputs->sources;
    if (site.is(Operation::fadd) &&
        (adds_own_product(profile, site, sources[0]) || adds_own_product(profile, site, sources[1]))) {
      tally.add(profile, site, site.cost, {"a product is added by a second instruction"});
    }
  }
}

} // namespace

extern const Rule k_unfused_math_rule = {
    .cause = {.key = "unfused_math",
              .kind = Kind::hazard,
              .title = "multiplications and additions that are not fused",
              .cure = "drop -fmad=false, __fmul_rn and __fadd_rn where the rounding may differ"},
    .find = find_unfused_math,
};

} // namespace kb::hazards
