#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// The shortest way by shifts and masks.
constexpr Cost k_bits_by_masks = integer_slots(15);

void find_bit_instructions(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (site.is(Category::integer) && site.instruction->pipe == Pipe::special) {
      tally.add(site, k_bits_by_masks * site.runs, {.text = "{}", .name = site.instruction->mnemonic});
    }
  }
}

} // namespace

extern const Rule k_bit_instructions_rule = {
    .cause = {.key = "bit_instructions",
              .kind = Kind::asset,
              .title = "bit-counting instructions",
              .cure = "use __popc, __clz, __ffs or __brev"},
    .find = find_bit_instructions,
};

} // namespace kb::hazards
