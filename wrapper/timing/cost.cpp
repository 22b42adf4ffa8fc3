#include "timing/cost.hpp"

#include "timing/assumptions.hpp"

#include <algorithm>
#include <cmath>

namespace kb::timing {

using sass::Pipe;

double Cost::cycles() const {
  // One stream of instructions feeds these three, so they never add up.
  const double arithmetic = std::max({issue, integer, multiply});
  // Nor do the stages of one queue.
  const double memory = std::max(l2, dram);
  double powers = 0;
  for (const double part : {arithmetic, fp64, special, tensor, l1, memory, waiting, launch}) {
    powers += std::pow(part, assumed::k_overlap_power);
  }
  return std::pow(powers, 1 / assumed::k_overlap_power) + stall;
}

double Cost::sum() const {
  double total = 0;
  for (const Unit& unit : k_units) {
    total += this->*unit.part;
  }
  return total;
}

const Unit& busiest_unit(const Cost& cost) {
  return *std::ranges::max_element(k_units, {}, [&](const Unit& unit) { return cost.*unit.part; });
}

Cost cost_on(Pipe pipe, const Rates& rates) {
  using namespace measured;
  switch (pipe) {
  case Pipe::fp32:
    return {.issue = rates.fp32};
  case Pipe::half:
    return {.issue = rates.half};
  case Pipe::integer:
    return {.issue = k_issue, .integer = k_integer};
  case Pipe::multiply:
    return {.issue = k_issue, .multiply = k_multiply};
  case Pipe::wide_multiply:
    return {.issue = k_issue, .multiply = k_wide_multiply};
  case Pipe::special:
    return {.issue = k_issue, .special = k_special};
  case Pipe::fp64:
    return {.issue = k_issue, .fp64 = rates.fp64};
  case Pipe::fp64_conversion:
    // Where double precision is slow, its one small unit converts too.
    return rates.fp64 < rates.fp64_conversion ? Cost{.issue = k_issue, .special = rates.fp64_conversion}
                                              : Cost{.issue = k_issue, .fp64 = rates.fp64_conversion};
  case Pipe::tensor:
    return {.issue = k_issue, .tensor = rates.product};
  case Pipe::group_tensor:
    return {.tensor = rates.group_product};
  case Pipe::shuffle:
    return {.issue = k_issue, .l1 = k_shuffle};
  case Pipe::none:
    break;
  }
  return slots(1);
}

double latency_on(Pipe pipe, const Rates& rates) {
  switch (pipe) {
  case Pipe::shuffle:
    return measured::k_shuffle_latency;
  case Pipe::fp64:
    return measured::k_special_latency + rates.fp64;
  case Pipe::fp64_conversion:
    return measured::k_special_latency + rates.fp64_conversion;
  default:
    return measured::k_special_latency;
  }
}

} // namespace kb::timing
