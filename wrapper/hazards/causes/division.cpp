#include "hazards/routines.hpp"
#include "hazards/rule.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

// What each part of a division takes, more than a shift or a multiplication would.
constexpr Cost k_integer_reciprocal = {.issue = 8 * k_integer_cycles, .special = 3 * k_special_cycles};
constexpr Cost k_integer_quotient = {.issue = 8 * k_integer_cycles};
constexpr Cost k_constant_quotient = {.issue = 3 * k_integer_cycles};
constexpr Cost k_float_refinement = {.issue = 8 * k_slot, .special = k_special_cycles};
constexpr Cost k_reciprocal_refinement = {.issue = 8 * k_slot};
constexpr double k_double_refinement_steps = 7;

/// An integer division refines a first reciprocal with one high product, and multiplies by it with another.
bool is_refined_reciprocal(const TracedFunction& traced, const Value& copy) {
  const Value value = traced.original_of(copy);
  return traced.is_made_by(value, Operation::imad_hi) &&
         std::ranges::any_of(traced.inputs(value.producer).sources, [&](const Value& factor) {
           return factor.producer != k_none && is_integer_reciprocal(traced, factor.producer);
         });
}

/// A division by a constant shifts down the high half of a product with its reciprocal.
bool ends_constant_division(const TracedFunction& traced, const Site& site) {
  constexpr std::uint32_t k_least_reciprocal = 1 << 24;
  constexpr std::uint32_t k_sign_shift = 31;
  const auto& [low, by, high, unused] = site.inputs->sources;
  if (!site.instruction->high || by.base == k_sign_shift ||
      !(traced.is_made_by(high, Operation::imad_hi) || traced.is_made_by(high, Operation::imad_wide))) {
    return false;
  }
  const Value& factor = traced.inputs(high.producer).sources[1];
  return factor.is_constant() && factor.base >= k_least_reciprocal;
}

void tally_division_call(const Profile& profile, const Site& site, Tally& tally) {
  const sass::Call* call = call_at(profile.traced.function, site.at);
  const Site* check = profile.branch_before(site);
  if (call && kind_of(*call) == Callee::division && call->callee < profile.traced.code.functions.size()) {
    // The routine has no lines, so it is counted here. It runs straight through.
    const auto size = static_cast<double>(profile.traced.code.functions[call->callee].instructions.size());
    const Cost routine = {.issue = size * k_integer_cycles, .special = 3 * k_special_cycles};
    tally.add(profile, site, routine * site.runs, {"a 64-bit integer division calls a routine"});
  } else if (call && check && call->name.find("rcp_rn_f32") != std::string::npos) {
    tally.add(profile, *check, k_reciprocal_refinement * check->runs, {"a reciprocal is rounded exactly"});
  }
}

void find_division(const Profile& profile, Tally& tally) {
  const TracedFunction& traced = profile.traced;
  for (const Site& site : profile.sites) {
    const auto& sources = site.inputs->sources;
    if (site.is(Operation::call)) {
      tally_division_call(profile, site, tally);
    } else if (site.is(Operation::convert) && is_integer_reciprocal(traced, site.at)) {
      tally.add(profile, site, k_integer_reciprocal * site.runs,
                {"an integer division by a run-time number"});
    } else if (site.is(Operation::imad_hi) &&
               (is_refined_reciprocal(traced, sources[0]) || is_refined_reciprocal(traced, sources[1]))) {
      tally.add(profile, site, k_integer_quotient * site.runs, {"an integer division by a run-time number"});
    } else if (site.is(Operation::shr) && ends_constant_division(traced, site)) {
      tally.add(profile, site, k_constant_quotient * site.runs,
                {"an integer division by a constant that is no power of two"});
    } else if (is_named(*site.instruction, "FCHK")) {
      tally.add(profile, site, k_float_refinement * site.runs, {"a float division is rounded exactly"});
    } else if (site.is(Operation::mufu) && site.instruction->function == sass::MathFunction::rcp64h) {
      const Cost step = {.issue = k_slot, .fp64 = profile.machine.fp64};
      tally.add(profile, site, step * (k_double_refinement_steps * site.runs), {"a division of doubles"});
    }
  }
}

} // namespace

extern const Rule k_division_rule = {
    .cause = {.key = "division",
              .kind = Kind::hazard,
              .title = "division on the hot path",
              .cure = "divide by a constant or a power of two, multiply by a reciprocal, or use __fdividef; "
                      "keep indices to 32 bits"},
    .find = find_division,
};

} // namespace kb::hazards
