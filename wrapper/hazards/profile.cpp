#include "hazards/profile.hpp"

#include "hazards/accesses.hpp"
#include "hazards/heat.hpp"
#include "hazards/odds.hpp"

#include <algorithm>

namespace kb::hazards {
namespace {

// What the code behind a call costs where it is not in the file. Both serialise the lanes of all warps.
constexpr Cost k_report_cost = {.stall = 2000};
constexpr Cost k_heap_cost = {.stall = 2000};
constexpr Cost k_unseen_function_cost = {.issue = 8 * k_slot};

Cost cost_behind_call(const sass::Call& call) {
  switch (kind_of(call)) {
  case Callee::report:
    return k_report_cost;
  case Callee::heap:
    return k_heap_cost;
  default:
    return call.callee == k_none ? k_unseen_function_cost : Cost();
  }
}

/// A fence waits for the thread's stores to reach all who may see them. Within a block they already have.
Cost cost_of_fence(const TracedFunction& traced, Index at) {
  constexpr unsigned k_scope_bit = 76;
  constexpr std::array<double, 4> k_stall_by_scope = {0.5, 0.5, 12,
                                                      24}; // Block, multiprocessor, GPU, system.
  const std::size_t scope = traced.field(at, k_scope_bit, 3);
  return {.stall = k_stall_by_scope[scope < k_stall_by_scope.size() ? scope : 2]};
}

void apply_guard(const TracedFunction& traced, Site& site) {
  const Odds odds = odds_of_guard(traced, site.at);
  const bool is_bound = odds.basis == Odds::Basis::order;
  const sass::Call* call = site.is(Operation::call) ? call_at(traced.function, site.at) : nullptr;
  if (call && (kind_of(*call) == Callee::report || kind_of(*call) == Callee::slow_path)) {
    site.runs *= k_almost_never;
    site.is_optional = true;
  } else if (!is_bound) {
    site.runs *= odds.some_pass;
    site.busy_lanes *= odds.some_pass > 0 ? odds.share / odds.some_pass : 1;
    site.is_optional |=
        odds.basis == Odds::Basis::none || (odds.basis == Odds::Basis::habit && odds.share < 0.5);
  }
}

Site make_site(const Profile& profile, Index at, const Heat& heat, double calls) {
  const TracedFunction& traced = profile.traced;
  const Instruction& instruction = traced.instruction(at);
  const double issued = heat.runs * calls;
  Site site = {&instruction,
               &traced.inputs(at),
               at,
               traced.flow().loop_of(at),
               issued,
               std::min(heat.lane_runs / heat.runs, 1.0),
               heat.is_optional, heat.is_cold};
  if (instruction.guarded() && instruction.operation != Operation::branch &&
      instruction.operation != Operation::exit) {
    apply_guard(traced, site);
  }
  Cost once = cost_of(instruction, profile.machine);
  if (const sass::Call* call = site.is(Operation::call) ? call_at(traced.function, at) : nullptr) {
    once += cost_behind_call(*call);
  }
  if (site.is(Operation::fence) && is_named(instruction, "MEMBAR")) {
    once += cost_of_fence(traced, at);
  }
  if (site.loop != k_none && profile.trips[site.loop].size > k_instruction_cache) {
    once.stall += k_fetch_stall;
  }
  site.cost = once * site.runs;
  site.cost.issue = once.issue * issued; // A false guard saves all but the slot.
  return site;
}

} // namespace

const Site* Profile::branch_before(const Site& site) const {
  if (site.instruction->guarded()) {
    return &site;
  }
  const sass::Flow& flow = traced.flow();
  const Index fork = flow.blocks[flow.block_of[site.at]].dominator;
  const Index place = fork == k_none ? k_none : site_of[flow.blocks[fork].end - 1];
  return place == k_none ? nullptr : &sites[place];
}

Profile make_profile(const sass::Code& code, Index function, double calls) {
  Profile profile = {.traced = {code, code.functions[function], sass::find_lanes(code, function)},
                     .machine = machine_for(code.arch),
                     .function = function};
  const sass::Flow& flow = profile.traced.flow();
  profile.trips = find_trips(profile.traced);
  const std::vector<Heat> heat = find_heat(profile.traced, profile.trips);
  profile.site_of.assign(flow.block_of.size(), k_none);
  profile.sites.reserve(flow.block_of.size());
  for (Index at = 0; at < flow.block_of.size(); ++at) {
    if (const Heat& own = heat[flow.block_of[at]]; own.runs > 0) {
      profile.site_of[at] = static_cast<Index>(profile.sites.size());
      profile.sites.push_back(make_site(profile, at, own, calls));
    }
  }
  weigh_accesses(profile);
  return profile;
}

} // namespace kb::hazards
