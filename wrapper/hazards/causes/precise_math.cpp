#include "hazards/routines.hpp"
#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// Routines mix float instructions with the slower integer and selecting ones.
constexpr double k_routine_instruction = 1.1 * k_slot;

void find_precise_math(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (const Routine* routine = routine_marked_by(profile.traced, site.at)) {
      const Cost once = {.issue =
                             routine->instructions * std::max(k_routine_instruction, profile.machine.fp32),
                         .special = routine->special * k_special_cycles};
      tally.add(profile, site, once * site.runs, {.text = "{}, to full precision", .name = routine->name});
    }
  }
}

} // namespace

extern const Rule k_precise_math_rule = {
    .cause = {.key = "precise_math",
              .kind = Kind::hazard,
              .title = "precise maths routines",
              .cure = "use an intrinsic such as __sinf, __expf or rsqrtf if its accuracy will do, and "
                      "multiply for a small power"},
    .find = find_precise_math,
};

} // namespace kb::hazards
