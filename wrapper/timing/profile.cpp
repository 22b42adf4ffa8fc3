#include "timing/profile.hpp"

#include "timing/assumptions.hpp"

#include <algorithm>

namespace kb::timing {

namespace {

/// How often one site ran.
struct Count {
  double issued = 0;
  double runs = 0;
  double sizes = 0;
  double lanes = 0;
  double waited_for = 0;
};

struct Counts {
  std::vector<Count> sites;
  double longest_life = 0;
  double mean_life = 0;
};

Counts count_steps(const Outline& outline, std::span<const Sample> samples) {
  Counts counts = {std::vector<Count>(outline.instructions.size())};
  for (const auto& [trace, share] : samples) {
    double life = 0;
    for (const Step& step : trace.steps) {
      Count& count = counts.sites[step.site];
      const double issued = step.runs * share;
      count.issued += issued;
      count.runs += issued * step.effect;
      count.sizes += issued * step.effect * step.size;
      count.lanes += issued * step.lanes;
      counts.sites[step.awaited == k_none ? step.site : step.awaited].waited_for += issued * step.wait;
      life += step.runs * (static_cast<double>(step.wait) + outline.instructions[step.site]->issue_cycles());
    }
    counts.longest_life = std::max(counts.longest_life, life);
    counts.mean_life += life * share;
  }
  return counts;
}

Cost cost_behind(const sass::Call* call) {
  const Callee kind = call == nullptr ? Callee::pointer : kind_of(call->name);
  if (kind == Callee::report || kind == Callee::heap) {
    return {.stall = assumed::k_driver_call};
  }
  return slots(call == nullptr || call->callee == k_none ? assumed::k_unseen_instructions : 1);
}

/// Calls `visit` with the number, the function, the place there, the count and the cost of each site that
/// ran. The cost lacks what memory takes.
template <class Visit>
void for_each_cost(const Outline& outline, const Setting& setting, std::span<const Sample> samples,
                   const Visit& visit) {
  const Counts counts = count_steps(outline, samples);
  // A block stays until its last warp is done.
  const double waiting_share =
      counts.longest_life / std::max(counts.mean_life, k_faint) / setting.resident_warps;
  const Rates& rates = machine_for(outline.code.arch).rates;
  for (Index number = 0; number < outline.functions.size(); ++number) {
    const sass::Function& function = outline.code.functions[number];
    const FunctionOutline& own = outline.functions[number];
    for (Index at = 0; at < function.instructions.size(); ++at) {
      const Count& count = counts.sites[own.first_site + at];
      if (count.issued == 0) {
        continue;
      }
      const Instruction& instruction = function.instructions[at];
      Cost cost = cost_on(instruction.pipe, rates) * count.sizes;
      const Index loop = function.flow.loop_of(at);
      const bool is_fetched =
          loop != k_none && outline.loops[own.first_loop + loop].size > measured::k_cached_instructions;
      // A false guard saves all but the slot.
      cost.issue =
          std::max(cost.issue, count.issued * (is_fetched ? measured::k_fetched_issue : measured::k_issue));
      cost.waiting = (count.waited_for + count.issued * instruction.issue_cycles()) * waiting_share;
      cost.stall = instruction.spans_blocks ? assumed::k_fence_stall * count.runs : 0;
      if (instruction.operation == Operation::call) {
        cost += cost_behind(call_at(function, at)) * count.runs;
      }
      visit(own.first_site + at, number, at, count, cost);
    }
  }
}

Totals totals_besides_instructions(const Setting& setting, std::span<const Sample> samples) {
  // How many blocks there are to start is part of the launch, and a bound on their size does not say.
  const std::int64_t warps = setting.is_grid_known ? setting.warps() : assumed::k_block_threads / 32;
  Totals totals = {.cost = {.launch = measured::k_block_start / static_cast<double>(warps)}};
  for (const auto& [trace, share] : samples) {
    for (const Touch& touch : trace.touches) {
      totals.cost += touch.outcome.cost * (touch.runs * share);
      totals.bytes_in += touch.outcome.bytes_in * touch.runs * share;
      totals.bytes_out += touch.outcome.bytes_out * touch.runs * share;
    }
  }
  return totals;
}

void add_accesses(std::span<const Sample> samples, Profile& profile) {
  std::vector<Access*> access_of(profile.sites.size());
  std::vector<double> most_runs(profile.sites.size());
  for (const auto& [trace, share] : samples) {
    std::ranges::copy(trace.shared_uses, std::back_inserter(profile.shared_uses));
    for (const auto& [number, runs, outcome] : trace.touches) {
      const Index place = profile.site_of[number];
      Site& site = profile.sites[place];
      Access*& access = access_of[place];
      if (access == nullptr) {
        site.access = access = &profile.accesses.emplace_back();
        access->cost.waiting = access->ideal.waiting = site.cost.waiting / site.runs;
      }
      site.cost += outcome.cost * (runs * share);
      access->cost += outcome.cost * (runs * share / site.runs);
      access->ideal += outcome.ideal * (runs * share / site.runs);
      if (runs * share > most_runs[place]) {
        most_runs[place] = runs * share;
        access->shape = outcome.shape;
        access->stride = outcome.stride;
        access->is_common = outcome.is_common;
      }
    }
  }
  std::ranges::copy_if(profile.sites, std::back_inserter(profile.memory_sites),
                       [](const Site& site) { return site.access != nullptr; });
}

} // namespace

const Site* Profile::writer_of(const Value& value, Operation operation) const {
  const Site* writer = writer_of(value);
  return writer != nullptr && writer->is(operation) ? writer : nullptr;
}

const Site* Profile::branch_before(const Site& site) const {
  if (site.instruction->guarded()) {
    return &site;
  }
  const sass::Flow& flow = function_of(site).flow;
  const Index fork = flow.blocks[flow.block_of[site.at]].dominator;
  return fork == k_none ? nullptr : site_at(site.function, flow.blocks[fork].end - 1);
}

const sass::Call* Profile::call_of(const Site& site) const {
  return site.is(Operation::call) ? call_at(function_of(site), site.at) : nullptr;
}

Totals totals_of(const Outline& outline, const Setting& setting, std::span<const Sample> samples) {
  Totals totals = totals_besides_instructions(setting, samples);
  for_each_cost(outline, setting, samples,
                [&](Index, Index, Index, const Count&, const Cost& cost) { totals.cost += cost; });
  return totals;
}

Profile profile_of(const Outline& outline, const Setting& setting, std::span<const Sample> samples) {
  const Trace& first = samples[0].trace;
  Profile profile;
  profile.outline = &outline;
  profile.rates = &machine_for(outline.code.arch).rates;
  profile.setting = setting;
  profile.totals = totals_besides_instructions(setting, samples);
  profile.is_recursive = first.is_recursive;
  profile.site_of.assign(outline.instructions.size(), k_none);
  profile.sites.reserve(outline.instructions.size());
  for (std::size_t loop = 0; loop < outline.loops.size(); ++loop) {
    const auto passes = [&](const Sample& sample) { return sample.trace.loops[loop].passes; };
    profile.loops.push_back(
        {std::ranges::max_element(samples, {}, passes)->trace.loops[loop], &outline.loops[loop]});
  }
  for_each_cost(
      outline, setting, samples,
      [&](Index number, Index function, Index at, const Count& count, const Cost& cost) {
        const auto rarity = [&](const Sample& sample) {
          return std::pair(sample.trace.notes[number].is_cold, sample.trace.notes[number].is_optional);
        };
        const Index loop = outline.code.functions[function].flow.loop_of(at);
        profile.totals.cost += cost;
        profile.site_of[number] = static_cast<Index>(profile.sites.size());
        profile.sites.push_back({std::ranges::min_element(samples, {}, rarity)->trace.notes[number],
                                 outline.instructions[number], function, at,
                                 loop == k_none ? k_none : outline.functions[function].first_loop + loop,
                                 count.runs, count.lanes / count.issued, cost});
      });
  add_accesses(samples, profile);
  return profile;
}

} // namespace kb::timing
