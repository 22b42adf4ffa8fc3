#pragma once

#include "model/estimate.hpp"
#include "model/occupancy.hpp"
#include "timing/profile.hpp"

// Code, a launch and a machine go in, and time comes out. docs/machine-code.md explains how.

namespace kb::timing {

struct Forecast {
  std::vector<Estimate> estimates; ///< Guess::usual, then each other guess that makes a difference.
  Demand demand;                   ///< With the dynamic shared memory that was given, or seen in use.
  Setting setting;                 ///< This and the profile are of the first guess.
  std::optional<Profile> profile;
  std::vector<std::pair<Guess, Setting>> other_settings; ///< Of the estimates that took a run of their own.
};

/// `demand` has the kernel's resources; its block size and dynamic shared memory are not read. What `launch`
/// leaves out is guessed.
Forecast forecast(const Outline& outline, const Demand& demand, const KernelLaunch& launch,
                  bool wants_profile);

/// Runs the kernel once more, under a setting that comes from a forecast with that demand.
Profile profile_under(const Outline& outline, const Demand& demand, Setting setting);

/// A warp's cost, less what it gains where idle multiprocessors leave it their part of L2 and of memory.
Cost cost_in_grid(const Outline& outline, const Setting& setting, Cost cost);

/// The cycles of the whole launch if its grid is known, else those of one warp, when a warp costs that much.
double time_of(const Outline& outline, const Setting& setting, const Cost& cost);

inline double time_of(const Profile& profile) {
  return time_of(*profile.outline, profile.setting, profile.totals.cost);
}

inline const Unit& bound_of(const Profile& profile) {
  return busiest_unit(cost_in_grid(*profile.outline, profile.setting, profile.totals.cost));
}

} // namespace kb::timing
