#include "timing/estimate.hpp"

#include "timing/assumptions.hpp"

#include <algorithm>
#include <cmath>

namespace kb::timing {

namespace {

constexpr std::int64_t k_reserved_shared = 1024;

/// A number of threads says nothing of the block's shape, unless the grid is known too.
bool is_shape_known(const KernelLaunch& launch) {
  return launch.block[0] != 0 && (launch.grid[0] != 0 || launch.block[0] != volume(launch.block));
}

Extent guess_block(const Outline& outline, std::int64_t threads) {
  const std::int64_t rows = threads % 32 == 0 ? threads / 32 : 1;
  const std::int64_t layers = outline.reads_thread[2] && rows % 2 == 0 ? 2 : 1;
  if (!outline.reads_thread[1]) {
    return {threads / layers, 1, layers};
  }
  return {threads / rows, rows / layers, layers};
}

Setting usual_setting(const Outline& outline, const Demand& demand, const KernelLaunch& launch) {
  Setting setting = {.grid = launch.grid,
                     .is_size_known = launch.block[0] != 0,
                     .is_shape_known = is_shape_known(launch),
                     .is_grid_known = launch.grid[0] != 0,
                     .arguments = launch.arguments,
                     .size = assumed::k_usual_size};
  const std::int64_t threads =
      launch.block[0] != 0 ? volume(launch.block) : demand.launch_bound.value_or(assumed::k_block_threads);
  setting.block = setting.is_shape_known ? launch.block
                                         : guess_block(outline, std::clamp<std::int64_t>(threads, 1, 1024));
  for (std::size_t axis = 0; axis < 3 && !setting.is_grid_known; ++axis) {
    setting.grid[axis] = outline.reads_block[axis] ? assumed::k_grid_extent : 1;
  }
  return setting;
}

/// On the multiprocessor that gets the most.
double blocks_of_busiest(const Outline& outline, const Setting& setting) {
  return std::ceil(setting.blocks() / machine_for(outline.code.arch).board.multiprocessors);
}

double resident_warps(const Outline& outline, Demand demand, const Setting& setting) {
  demand.arch = machine_for(outline.code.arch).arch;
  demand.block_size = volume(setting.block);
  demand.launch_bound.reset();
  auto blocks = static_cast<double>(std::max<std::int64_t>(occupancy(demand).blocks_per_sm, 1));
  blocks = setting.is_grid_known ? std::min(blocks, blocks_of_busiest(outline, setting)) : blocks;
  return blocks * static_cast<double>(setting.warps());
}

/// Runs the block's first warp, and two more if others go another way.
std::vector<Sample> sample_warps(const Outline& outline, const Demand& demand, Setting& setting,
                                 bool sees_all) {
  setting.resident_warps = resident_warps(outline, demand, setting);
  std::vector<Sample> samples;
  samples.push_back({run_warp(outline, setting, 0, sees_all)});
  const std::int64_t warps = setting.warps();
  if (samples[0].trace.differs_by_warp && warps > 1) {
    const auto count = static_cast<double>(warps);
    const std::int64_t upper_half = warps - warps / 2;
    samples[0].share = 1 / count;
    samples.push_back(
        {run_warp(outline, setting, warps - 1 - warps / 4, false), static_cast<double>(upper_half) / count});
    if (const std::int64_t rest = warps - upper_half - 1; rest > 0) {
      samples.push_back({run_warp(outline, setting, warps / 4, false), static_cast<double>(rest) / count});
    }
  }
  const bool has_worked =
      std::ranges::any_of(samples, [](const Sample& each) { return each.trace.has_written; });
  if (!has_worked && !setting.is_eager) {
    setting.is_eager = true;
    return sample_warps(outline, demand, setting, sees_all);
  }
  return samples;
}

Estimate estimate_of(Guess guess, const Outline& outline, const Setting& setting, Totals totals) {
  const double warps = setting.is_grid_known ? setting.blocks() * static_cast<double>(setting.warps()) : 1;
  // The few sums of a reduction say nothing of how much it has summed.
  if (totals.bytes_out < assumed::k_least_telling_bytes && totals.bytes_in > totals.bytes_out) {
    totals.bytes_out = 0;
  }
  return Estimate::rounded(guess, time_of(outline, setting, totals.cost), totals.bytes_in * warps,
                           totals.bytes_out * warps);
}

class Forecaster {
public:
  Forecaster(const Outline& outline, const Demand& demand, const KernelLaunch& launch)
      : m_outline(outline), m_demand(demand), m_launch(launch),
        m_board(machine_for(outline.code.arch).board) {
    m_demand.dynamic_shared = launch.dynamic_shared;
  }

  Forecast run(bool wants_profile) {
    Setting usual = usual_setting(m_outline, m_demand, m_launch);
    std::vector<Sample> samples = sample_warps(m_outline, m_demand, usual, wants_profile);
    if (learn_from(samples, usual)) {
      samples = sample_warps(m_outline, m_demand, usual, wants_profile);
    }
    Forecast result = {.demand = m_demand, .setting = usual};
    Totals totals = wants_profile ? result.profile.emplace(profile_of(m_outline, usual, samples)).totals
                                  : totals_of(m_outline, usual, samples);
    result.estimates.push_back(estimate_of(Guess::usual, m_outline, usual, totals));
    const auto add_if_it_differs = [&](const Estimate& estimate) {
      const bool differs = !estimate.is_like(result.estimates[0]);
      if (differs) {
        result.estimates.push_back(estimate);
      }
      return differs;
    };
    for (auto& [guess, setting] : other_guesses(usual, samples[0].trace.roles)) {
      const std::vector<Sample> others = sample_warps(m_outline, m_demand, setting, false);
      if (add_if_it_differs(estimate_of(guess, m_outline, setting, totals_of(m_outline, setting, others)))) {
        result.other_settings.emplace_back(guess, setting);
      }
    }
    if (!usual.is_grid_known) {
      totals.cost.dram = 0;
      add_if_it_differs(estimate_of(Guess::cached, m_outline, usual, totals));
    }
    return result;
  }

private:
  /// Mends the setting by what a first run has shown. Returns whether it changed.
  bool learn_from(const std::vector<Sample>& samples, Setting& setting) {
    const Trace& trace = samples[0].trace;
    ArgumentWords in_structures = 0;
    for (const sass::Parameter& parameter : m_outline.code.parameters) {
      for (std::uint32_t word = parameter.offset / 4;
           parameter.size > 8 && word < (parameter.offset + parameter.size) / 4; ++word) {
        in_structures |= ArgumentWords{word % 2} << word % 64;
      }
    }
    setting.zeros = trace.roles.high_halves & in_structures;
    if (m_launch.dynamic_shared == 0) {
      const std::int64_t beyond =
          static_cast<std::int64_t>(trace.shared_bytes) - m_demand.static_shared - k_reserved_shared;
      m_demand.dynamic_shared = m_demand.static_shared == 0 ? std::max<std::int64_t>(beyond, 0) : 0;
    }
    if (setting.is_grid_known) {
      const Totals totals = totals_of(m_outline, setting, samples);
      const double bytes =
          (totals.bytes_in + totals.bytes_out) * setting.blocks() * static_cast<double>(setting.warps());
      setting.is_warm = bytes < m_board.l2_bytes() * assumed::k_l2_share;
    }
    const bool has_changed = setting.zeros != 0 || setting.is_warm ||
                             resident_warps(m_outline, m_demand, setting) != setting.resident_warps;
    setting.is_eager &= !has_changed;
    return has_changed;
  }

  std::vector<std::pair<Guess, Setting>> other_guesses(Setting usual, const ArgumentRoles& roles) const {
    usual.is_eager = false;
    std::vector<std::pair<Guess, Setting>> guesses;
    const auto add = [&](Guess guess) -> Setting& { return guesses.emplace_back(guess, usual).second; };
    if (roles.limits_a_loop) {
      add(Guess::long_loops).size = assumed::k_large_size;
    }
    if (const ArgumentWords strides = roles.strides & ~roles.bounds & ~usual.zeros; strides != 0) {
      add(Guess::unit_strides).ones = strides;
    }
    if (const ArgumentWords options = roles.options & ~roles.bounds & ~roles.strides;
        options != 0 || roles.picks_a_mode) {
      Setting& plain = add(Guess::options_off);
      plain.zeros |= options;
      plain.has_modes = false;
    }
    if (!usual.is_shape_known && m_outline.reads_thread[1]) {
      add(Guess::tall_block).block = {1, volume(usual.block), 1};
    }
    return guesses;
  }

  const Outline& m_outline;
  Demand m_demand;
  const KernelLaunch& m_launch;
  const Board& m_board;
};

} // namespace

Forecast forecast(const Outline& outline, const Demand& demand, const KernelLaunch& launch,
                  bool wants_profile) {
  return Forecaster(outline, demand, launch).run(wants_profile);
}

Profile profile_under(const Outline& outline, const Demand& demand, Setting setting) {
  const std::vector<Sample> samples = sample_warps(outline, demand, setting, true);
  return profile_of(outline, setting, samples);
}

Cost cost_in_grid(const Outline& outline, const Setting& setting, Cost cost) {
  const double multiprocessors = machine_for(outline.code.arch).board.multiprocessors;
  const double load =
      setting.is_grid_known ? setting.blocks() / multiprocessors / blocks_of_busiest(outline, setting) : 1;
  for (double Cost::*shared : {&Cost::l2, &Cost::dram, &Cost::stall}) {
    cost.*shared *= load;
  }
  return cost;
}

double time_of(const Outline& outline, const Setting& setting, const Cost& cost) {
  if (!setting.is_grid_known) {
    return cost.cycles();
  }
  const double warps = blocks_of_busiest(outline, setting) * static_cast<double>(setting.warps());
  return cost_in_grid(outline, setting, cost).cycles() * warps + measured::k_launch;
}

} // namespace kb::timing
