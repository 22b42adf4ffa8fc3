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
  /// The kernel under another launch that it may well have.
  struct Alternative {
    std::string clause; ///< "its strides are 1"
    Profile profile;
  };

  const std::deque<Alternative>& alternatives();

  const timing::Forecast& m_forecast;
  const Profile& m_profile;
  std::optional<std::deque<Alternative>> m_alternatives; ///< Made on demand, as most kernels need none.
};

} // namespace kb::hazards
