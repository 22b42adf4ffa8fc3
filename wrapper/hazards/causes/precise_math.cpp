#include "hazards/routines.hpp"
#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

void find_precise_math(const Profile& profile, Tally& tally) {
  // Routines mix float instructions with the slower ones that compare and select.
  const Cost instruction = {.issue = profile.rates->fp32, .integer = measured::k_integer / 2};
  for (const Site& site : profile.sites) {
    if (const Routine* routine = routine_marked_by(site)) {
      const Cost once =
          instruction * routine->instructions + Cost{.special = routine->special * measured::k_special};
      tally.add(site, once * site.runs, {.text = "{}, to full precision", .name = routine->name});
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
    .is_plain_to_see = true,
};

} // namespace kb::hazards
