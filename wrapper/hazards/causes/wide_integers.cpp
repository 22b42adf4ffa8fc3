#include "hazards/rule.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

bool holds_data(const Value& value) {
  return value.is(timing::k_loaded);
}

/// How many instructions more than for 32 bits the operation takes that this one is part of. Addresses are
/// 64 bits wide whatever the types, so only work on data with no pointer in it counts.
double extra_instructions(const Site& site) {
  constexpr std::uint32_t k_largest_element = 1 << 16;
  const auto& [a, b, c] = site.inputs;
  const auto is_pointer = [](const Value& value) {
    return value.buffers != 0 || value.is(timing::k_argument);
  };
  if (site.is(Operation::imad_wide)) {
    const bool scales_index = (b.is_constant() && b.bits < k_largest_element) || is_pointer(c);
    return (holds_data(a) || holds_data(b)) && !scales_index ? 3 : 0;
  }
  if (site.is(Operation::shr) || site.is(Operation::shl)) {
    // Its other half follows, and as a rule a second logic instruction. Equal halves make a rotation.
    return holds_data(a) && holds_data(c) && a.lanes != c.lanes ? 2 : 0;
  }
  const bool carries = site.instruction->extended && !site.is(Operation::lea_hi);
  return carries && std::ranges::any_of(site.inputs, holds_data) &&
                 std::ranges::none_of(site.inputs, is_pointer)
             ? 1
             : 0;
}

void find_wide_integers(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (const double extra = site.is(Category::integer) ? extra_instructions(site) : 0; extra > 0) {
      tally.add(site, integer_slots(extra * site.runs),
                {"a 64-bit operation takes several 32-bit instructions"});
    }
  }
}

} // namespace

extern const Rule k_wide_integers_rule = {
    .cause = {.key = "wide_integers",
              .kind = Kind::hazard,
              .title = "64-bit integer arithmetic",
              .cure = "use 32-bit integers where the values fit"},
    .find = find_wide_integers,
};

} // namespace kb::hazards
