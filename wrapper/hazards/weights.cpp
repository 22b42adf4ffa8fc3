#include "hazards/weights.hpp"

#include <algorithm>
#include <cmath>

namespace kb::hazards {
namespace {

constexpr int k_least_hazard_weight = 5;
constexpr double k_most_hazard_share = 0.98;
constexpr int k_asset_weight_step = 5;
constexpr int k_most_asset_weight = 95;

/// Savings are estimates and may overlap, so this much of the instructions is taken to remain in any case.
constexpr double k_least_remaining_issue = 0.06;

int asset_weight(const Cost& total, const Tally& tally) {
  const double share = 1 - total.cycles() / (total + tally.total).cycles();
  const auto steps = static_cast<int>(std::lround(100 * share / k_asset_weight_step));
  return std::clamp(steps * k_asset_weight_step, 1, k_most_asset_weight);
}

} // namespace

Cost without(const Cost& total, const Cost& savings) {
  Cost cured = excess(total, savings);
  cured.issue = std::max(cured.issue, total.issue * k_least_remaining_issue);
  // Instructions that go take their share of the integer units with them.
  cured.integer = std::min(cured.integer, cured.issue * measured::k_integer / measured::k_issue);
  return cured;
}

std::vector<int> weigh(const Cost& total, std::span<const Tally> tallies) {
  const std::span<const Cause> table = causes();
  const auto is_hazard = [&](std::size_t rule) { return table[rule].kind == Kind::hazard; };
  Cost all_savings;
  for (std::size_t rule = 0; rule < tallies.size(); ++rule) {
    if (is_hazard(rule) && !tallies[rule].places.empty()) {
      all_savings += tallies[rule].total;
    }
  }
  const Cost cured = without(total, all_savings);

  // Two hazards can each hide the other, so that to cure one alone saves nothing. So what curing all would
  // save is shared out by what each would add to the cured kernel.
  std::vector<double> alone(tallies.size());
  double all_alone = 0;
  for (std::size_t rule = 0; rule < tallies.size(); ++rule) {
    if (is_hazard(rule) && !tallies[rule].places.empty()) {
      alone[rule] = (cured + tallies[rule].total).cycles() - cured.cycles();
      all_alone += alone[rule];
    }
  }
  const double share = std::min(1 - cured.cycles() / total.cycles(), k_most_hazard_share);
  std::vector<int> weights(tallies.size());
  for (std::size_t rule = 0; rule < tallies.size(); ++rule) {
    if (alone[rule] > 0) {
      const auto weight = static_cast<int>(100 * share * (alone[rule] / all_alone));
      weights[rule] = weight >= k_least_hazard_weight ? weight : 0;
    } else if (!is_hazard(rule) && !tallies[rule].places.empty()) {
      weights[rule] = asset_weight(total, tallies[rule]);
    }
  }
  return weights;
}

} // namespace kb::hazards
