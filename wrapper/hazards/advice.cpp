#include "hazards/advice.hpp"

#include "hazards/weights.hpp"

#include <algorithm>
#include <cmath>

namespace kb::hazards {
namespace {

constexpr double k_least_saving = k_least_advised_saving / 100.0;
constexpr double k_most_saving = 0.98;
/// A worked cure that gains less than this part of what the usual one would is not the one to offer.
constexpr double k_least_part_cured = 0.4;

double saving_of(const Profile& profile, const Tally& tally) {
  const Cost cured = without(profile.totals.cost, tally.total);
  return 1 - timing::time_of(*profile.outline, profile.setting, cured) / timing::time_of(profile);
}

/// Libraries leave such a kernel in place of one that an architecture cannot run.
bool only_traps(const timing::Outline& outline) {
  return outline.functions[0].fails[0];
}

} // namespace

const Profile& Adviser::profile_under_other(std::size_t guess) {
  if (!m_others.contains(guess)) {
    const timing::Setting& setting = m_forecast.other_settings[guess].second;
    m_others.emplace(guess, timing::profile_under(*m_profile.outline, m_forecast.demand, setting));
  }
  return m_others.at(guess);
}

Advice Adviser::advise(const Rule& rule, const Tally& tally) {
  const double usual = saving_of(m_profile, tally);
  if (rule.cause.kind != Kind::hazard || usual < k_least_saving || only_traps(*m_profile.outline) ||
      (rule.is_meant != nullptr && rule.is_meant(m_profile))) {
    return {};
  }
  Advice advice;
  double saving = usual;
  for (std::size_t guess = 0; guess < m_forecast.other_settings.size() && advice.unless.empty(); ++guess) {
    const Profile& other = profile_under_other(guess);
    Tally own;
    rule.find(other, own);
    const double there = saving_of(other, own);
    if (there < k_least_saving) {
      advice.unless = clause_of(m_forecast.other_settings[guess].first);
    }
    saving = advice.unless.empty() ? std::min(saving, there) : usual;
  }
  if (const auto cure = rule.work_out ? rule.work_out(m_profile, m_forecast.demand) : std::nullopt) {
    const double tried = 1 - cure->time / timing::time_of(m_profile);
    if (tried >= std::max(k_least_saving, k_least_part_cured * usual)) {
      advice.cure = cure->text;
      saving *= tried / usual;
    }
  }
  advice.saving = std::lround(100 * std::clamp(saving, k_least_saving, k_most_saving));
  return advice;
}

} // namespace kb::hazards
