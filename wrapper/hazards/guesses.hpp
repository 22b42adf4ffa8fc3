#pragma once

#include "model/estimate.hpp"

#include <algorithm>
#include <vector>

namespace kb::hazards {

inline const Estimate& under(Guess guess, const std::vector<Estimate>& estimates) {
  const auto own = std::ranges::find(estimates, guess, &Estimate::guess);
  return own == estimates.end() ? estimates.front() : *own;
}

inline double bytes_of(const Estimate& estimate) {
  return std::max(estimate.bytes_in + estimate.bytes_out, 1.0);
}

/// Nobody launches blocks that are one thread wide if that makes the kernel much slower.
inline bool may_have_tall_block(const std::vector<Estimate>& estimates) {
  constexpr double k_implausible_ratio = 1.5;
  const Estimate& tall = under(Guess::tall_block, estimates);
  return tall.cycles / bytes_of(tall) <
         k_implausible_ratio * estimates.front().cycles / bytes_of(estimates.front());
}

} // namespace kb::hazards
