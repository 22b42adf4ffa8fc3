#pragma once

#include "model/estimate.hpp"
#include "model/occupancy.hpp"
#include "timing/profile.hpp"

// Code, a launch and a machine go in, and time comes out. docs/model.md explains how.

namespace kb::timing {

struct Forecast {
  std::vector<Estimate> estimates; ///< Guess::usual, then each other guess that makes a difference.
  Totals totals;                   ///< These are under the first.
  double resident_warps = 0;
  std::optional<Profile> profile;
};

/// `demand` has the kernel's resources; its block size and dynamic shared memory are not read. What `launch`
/// leaves out is guessed.
Forecast forecast(const Outline& outline, const Demand& demand, const KernelLaunch& launch,
                  bool wants_profile);

} // namespace kb::timing
