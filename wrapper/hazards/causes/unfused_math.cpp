#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// For each instruction, how many operands read what it wrote.
std::vector<int> count_uses(const Profile& profile) {
  std::vector<int> uses(profile.site_of.size());
  for (const Site& site : profile.sites) {
    for (const Value& source : site.inputs) {
      if (source.producer != k_none) {
        uses[source.producer] += 1;
      }
    }
  }
  return uses;
}

bool adds_own_product(const Profile& profile, const Site& site, const Value& term) {
  const Site* product = profile.writer_of(term);
  return product && product->is(Operation::fmul) && product->is(site.instruction->category) &&
         product->loop == site.loop;
}

void find_unfused_math(const Profile& profile, Tally& tally) {
  std::vector<int> uses;
  for (const Site& site : profile.sites) {
    for (const Value& term : std::span(site.inputs).first(site.is(Operation::fadd) ? 2 : 0)) {
      if (!adds_own_product(profile, site, term)) {
        continue;
      }
      if (uses.empty()) {
        uses = count_uses(profile);
      }
      // A product that is needed elsewhere too has to be made anyway.
      if (uses[term.producer] == 1) {
        tally.add(site, site.cost, {"a product is added by a second instruction"});
        break;
      }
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
