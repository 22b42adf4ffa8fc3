#pragma once

#include "hazards/rule.hpp"

namespace kb::hazards {

/// Says what curing each of a kernel's hazards would save, and what that rests on.
class Adviser {
public:
  /// `profile` is the forecast's. Both must outlive this.
  Adviser(const timing::Forecast& forecast, const Profile& profile)
      : m_forecast(forecast), m_profile(profile) {}

  Advice advise(const Rule& rule, const Tally& tally);

private:
  const Profile& profile_under_other(std::size_t guess);

  const timing::Forecast& m_forecast;
  const Profile& m_profile;
  std::map<std::size_t, Profile> m_others; ///< Made when they are first needed, as most kernels need none.
};

} // namespace kb::hazards
