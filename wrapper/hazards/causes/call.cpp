#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// The call, the return, and the moves of the return address and an argument.
constexpr Cost k_call_overhead = {.issue = 7 * k_slot};
/// Besides, the target is loaded, and the callee must keep to the calling convention.
constexpr Cost k_pointer_overhead = {.issue = 12 * k_slot};
/// A test, a branch round the call, and the two instructions that bring the lanes together again.
constexpr Cost k_check_overhead = {.issue = 4.5 * k_slot};

void tally_report(const Profile& profile, const Site& site, std::string_view name, Tally& tally) {
  const std::string_view what = name == "vprintf" ? "printf" : "assert";
  if (!site.is_optional) {
    tally.add(profile, site, site.cost, {.text = "every thread calls {}", .name = what});
  } else if (const Site* check = profile.branch_before(site); check && check->loop != k_none) {
    tally.add(profile, site, k_check_overhead * check->runs,
              {.text = "each pass of a loop tests whether to call {}", .name = what});
  }
}

void find_call(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (profile.is_recursive && site.is_in(Space::local)) {
      tally.add(profile, site, site.cost, {"a recursive function saves its registers at each call"});
    }
    const sass::Call* call = site.is(Operation::call) ? call_at(profile.traced.function, site.at) : nullptr;
    if (!call) {
      continue;
    }
    switch (kind_of(*call)) {
    case Callee::user:
      tally.add(profile, site, k_call_overhead * site.runs, {"a function is called, not inlined"});
      break;
    case Callee::pointer:
      tally.add(profile, site, k_pointer_overhead * site.runs,
                {"a call through a pointer, or to a virtual function"});
      break;
    case Callee::heap:
      tally.add(profile, site, site.cost, {.text = "a call to {}", .name = call->name});
      break;
    case Callee::report:
      tally_report(profile, site, call->name, tally);
      break;
    default:
      break;
    }
  }
}

} // namespace

extern const Rule k_call_rule = {
    .cause = {.key = "call",
              .kind = Kind::hazard,
              .title = "calls on the hot path",
              .cure = "let the function be inlined, and move printf, assert and malloc off the hot path"},
    .find = find_call,
};

} // namespace kb::hazards
