#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// The scalar instructions that would do the same: an extraction or a product for each byte.
constexpr double k_scalar_dot_product = 8;

/// The compiler also makes a dot product of scalar code, by gathering the bytes one at a time first.
bool is_packed_by_hand(const Profile& profile, const Site& site) {
  const auto is_gathered = [&](const Value& value) {
    const Site* writer = profile.writer_of(value);
    return writer && writer->is(Operation::prmt) && writer->loop == site.loop;
  };
  return is_gathered(site.inputs[0]) || is_gathered(site.inputs[1]);
}

void find_packed_math(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    const Detail detail = {.text = "{}", .name = site.instruction->mnemonic};
    if (site.instruction->is_packed && !site.inputs[0].is_constant()) {
      tally.add(site, site.cost, detail);
    } else if (site.is(Operation::dot_product) && !is_packed_by_hand(profile, site)) {
      tally.add(site, site.cost * k_scalar_dot_product, detail);
    }
  }
}

} // namespace

extern const Rule k_packed_math_rule = {
    .cause = {.key = "packed_math",
              .kind = Kind::asset,
              .title = "packed arithmetic",
              .cure = "compute on __half2 or __nv_bfloat162 pairs, or on bytes with __dp4a"},
    .find = find_packed_math,
    .is_decisive = true,
};

} // namespace kb::hazards
