#include "hazards/routines.hpp"
#include "hazards/rule.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

// What each part of a division takes, more than a shift or a multiplication would.
constexpr Cost k_integer_reciprocal = integer_slots(8) + Cost{.special = 3 * measured::k_special};
constexpr Cost k_integer_quotient = integer_slots(8);
constexpr Cost k_constant_quotient = integer_slots(3);
constexpr Cost k_float_refinement = slots(8) + Cost{.special = measured::k_special};
constexpr Cost k_reciprocal_refinement = slots(8);
constexpr double k_double_refinement_steps = 7;

/// An integer division refines a first reciprocal with one high product, and multiplies by it with another.
bool is_refined_reciprocal(const Profile& profile, const Value& value) {
  const Site* product = profile.writer_of(value, Operation::imad_hi);
  return product != nullptr && std::ranges::any_of(product->inputs, [&](const Value& factor) {
           const Site* writer = profile.writer_of(factor);
           return writer != nullptr && is_integer_reciprocal(profile, *writer);
         });
}

/// A division by a constant shifts down the high half of a product with its reciprocal.
bool ends_constant_division(const Profile& profile, const Site& site) {
  constexpr std::uint32_t k_least_reciprocal = 1 << 24;
  constexpr std::uint32_t k_sign_shift = 31;
  const auto& [low, by, high] = site.inputs;
  const Site* product = profile.writer_of(high);
  if (!site.instruction->high || by.bits == k_sign_shift || product == nullptr ||
      product->instruction->pipe != Pipe::wide_multiply) {
    return false;
  }
  return product->inputs[1].is_constant() && product->inputs[1].bits >= k_least_reciprocal;
}

void tally_division_call(const Profile& profile, const Site& site, const sass::Call& call, Tally& tally) {
  const std::vector<sass::Function>& functions = profile.outline->code.functions;
  const Site* check = profile.branch_before(site);
  if (timing::kind_of(call.name) == Callee::division && call.callee < functions.size()) {
    // The routine has no lines, so it is counted here. It runs straight through. The compiler often
    // gives the call no line either, which leaves it with that of the statement before.
    const auto size = static_cast<double>(functions[call.callee].instructions.size());
    tally.add(site, (k_integer_reciprocal + integer_slots(size)) * site.runs,
              {"a 64-bit integer division, here or just below, calls a routine"});
  } else if (check != nullptr && call.name.find("rcp_rn_f32") != std::string::npos) {
    tally.add(*check, k_reciprocal_refinement * check->runs, {"a reciprocal is rounded exactly"});
  }
}

void find_division(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (const sass::Call* call = profile.call_of(site)) {
      tally_division_call(profile, site, *call, tally);
    } else if (is_integer_reciprocal(profile, site)) {
      tally.add(site, k_integer_reciprocal * site.runs, {"an integer division by a run-time number"});
    } else if (site.is(Operation::imad_hi) && (is_refined_reciprocal(profile, site.inputs[0]) ||
                                               is_refined_reciprocal(profile, site.inputs[1]))) {
      tally.add(site, k_integer_quotient * site.runs, {"an integer division by a run-time number"});
    } else if (site.is(Operation::shr) && ends_constant_division(profile, site)) {
      tally.add(site, k_constant_quotient * site.runs,
                {"an integer division by a constant that is no power of two"});
    } else if (site.is(Operation::check_division)) {
      tally.add(site, k_float_refinement * site.runs, {"a float division is rounded exactly"});
    } else if (site.is(Operation::mufu) && site.instruction->function == sass::MathFunction::rcp64h) {
      const Cost step = timing::cost_on(Pipe::fp64, *profile.rates);
      tally.add(site, step * (k_double_refinement_steps * site.runs), {"a division of doubles"});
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
    .is_plain_to_see = true,
};

} // namespace kb::hazards
