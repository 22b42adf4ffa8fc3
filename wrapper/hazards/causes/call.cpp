#include "hazards/rule.hpp"

namespace kb::hazards {
namespace {

/// The call, the return, and the moves of the return address and an argument.
constexpr Cost k_call_overhead = slots(7);
/// Besides, the target is loaded, and the callee must keep to the calling convention.
constexpr Cost k_pointer_overhead = slots(12);
/// A test, a branch round the call, and the two instructions that bring the lanes together again.
constexpr Cost k_check_overhead = slots(4.5);

void tally_report(const Profile& profile, const Site& site, std::string_view name, Tally& tally) {
  const std::string_view what = name == "vprintf" ? "printf" : "assert";
  if (!site.is_cold && !timing::is_faint(site.runs)) {
    tally.add(site, site.cost, {.text = "the kernel calls {}", .name = what});
  } else if (const Site* check = profile.branch_before(site); check && check->loop != k_none) {
    tally.add(site, k_check_overhead * check->runs,
              {.text = "each pass of a loop tests whether to call {}", .name = what});
  }
}

void find_call(const Profile& profile, Tally& tally) {
  for (const Site& site : profile.sites) {
    if (profile.is_recursive[site.function] && site.is_in(Space::local)) {
      tally.add(site, site.cost, {"a recursive function saves its registers at each call"});
    }
    const sass::Call* call = profile.call_of(site);
    if (!call) {
      continue;
    }
    switch (timing::kind_of(call->name)) {
    case Callee::user:
      tally.add(site, k_call_overhead * site.runs, {"a function is called, not inlined"});
      break;
    case Callee::pointer:
      tally.add(site, k_pointer_overhead * site.runs, {"a call through a pointer, or to a virtual function"});
      break;
    case Callee::heap:
      tally.add(site, site.cost, {.text = "a call to {}", .name = call->name});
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
    .is_plain_to_see = true,
};

} // namespace kb::hazards
