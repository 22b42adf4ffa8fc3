#include "hazards/advice.hpp"

#include "hazards/guesses.hpp"
#include "hazards/weights.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <cmath>

namespace kb::hazards {
namespace {

constexpr double k_least_saving = k_least_advised_saving / 100.0;
constexpr double k_most_saving = 0.98;
/// A worked cure that gains less than this part of what the usual one would is not the one to offer.
constexpr double k_least_part_cured = 0.4;
constexpr double k_most_time_over_perfect = 1.3;
constexpr std::int64_t k_usual_warps = timing::assumed::k_block_threads / 32;
constexpr std::int64_t k_covering_grid =
    std::int64_t{timing::assumed::k_usual_size} * timing::assumed::k_usual_size;

double saving_of(const Profile& profile, const Tally& tally) {
  const Cost cured = without(profile.totals.cost, tally.total);
  return 1 - timing::time_of(*profile.outline, profile.setting, cured) / timing::time_of(profile);
}

/// A kernel that never reads its block's size has that in its constants. Blocks do not write over each other,
/// so the room between two blocks' stores says how many warps one can have. Empty if nothing says that.
std::optional<std::int64_t> warps_implied_by_stores(const Profile& profile) {
  if (profile.outline->reads_block_size[0] || profile.outline->reads_thread[1]) {
    return std::nullopt;
  }
  std::map<std::pair<std::uint32_t, std::uint64_t>, double> written; // By buffer and step.
  for (const Site& site : profile.memory_sites) {
    if (site.is(Operation::store) && site.uses_global_memory() && site.block_step != 0) {
      written[{site.address.buffers, site.block_step}] +=
          std::min(site.runs, 1.0) * site.busy_lanes * timing::k_lanes * site.instruction->memory.bytes;
    }
  }
  const auto most = std::ranges::max_element(written, {}, [](const auto& each) { return each.second; });
  const double warps = most == written.end() ? 0 : static_cast<double>(most->first.second) / most->second;
  const bool is_telling = warps >= 1 && warps < k_usual_warps;
  return is_telling ? std::optional(std::llround(warps)) : std::nullopt;
}

} // namespace

const std::deque<Adviser::Alternative>& Adviser::alternatives() {
  if (m_alternatives) {
    return *m_alternatives;
  }
  std::deque<Alternative>& all = m_alternatives.emplace();
  const auto add = [&](std::string_view clause, const timing::Setting& setting) {
    all.push_back(
        {std::string(clause), timing::profile_under(*m_profile.outline, m_forecast.demand, setting)});
  };
  for (const auto& [guess, setting] : m_forecast.other_settings) {
    if (guess != Guess::tall_block || may_have_tall_block(m_forecast.estimates)) {
      add(clause_of(guess), setting);
    }
  }
  // Without a grid, the model counts as many blocks to start as if each had the usual size.
  timing::Setting small = m_profile.setting;
  const std::int64_t warps =
      small.is_size_known ? small.warps() : warps_implied_by_stores(m_profile).value_or(k_usual_warps);
  if (!small.is_grid_known && warps < k_usual_warps) {
    small.block = small.is_size_known ? small.block : Extent{warps * 32, 1, 1};
    // Small blocks come in a grid that covers the data, so that a loop over the grid makes one pass.
    std::ranges::replace(small.grid, timing::assumed::k_grid_extent, k_covering_grid);
    add(small.is_size_known ? "its grid has many blocks that each do little"
                            : sprint("its blocks have only {} threads", warps * 32),
        small);
    all.back().profile.totals.cost.launch = measured::k_block_start / static_cast<double>(warps);
  }
  return all;
}

Advice Adviser::advise(const Rule& rule, const Tally& tally) {
  const double usual = saving_of(m_profile, tally);
  if (rule.cause.kind != Kind::hazard || usual < k_least_saving || is_stub(m_profile) ||
      (rule.is_meant != nullptr && rule.is_meant(m_profile))) {
    return {};
  }
  Advice advice;
  double saving = usual;
  for (const auto& [clause, other] : alternatives()) {
    Tally own;
    rule.find(other, own);
    const double there = saving_of(other, own);
    if (there < k_least_saving) {
      advice.unless = clause;
      saving = usual;
      break;
    }
    saving = std::min(saving, there);
  }
  if (const auto cure = rule.work_out ? rule.work_out(m_profile, m_forecast.demand) : std::nullopt) {
    const double tried = 1 - cure->time / timing::time_of(m_profile);
    if (tried >= std::max(k_least_saving, k_least_part_cured * usual)) {
      const bool is_partial = 1 - tried > k_most_time_over_perfect * (1 - usual);
      advice.cure = is_partial
                        ? sprint("{}. That cures a part; for the rest, {}", cure->text, rule.cause.cure)
                        : cure->text;
      saving *= tried / usual;
    }
  }
  advice.saving = std::lround(100 * std::clamp(saving, k_least_saving, k_most_saving));
  return advice;
}

} // namespace kb::hazards
