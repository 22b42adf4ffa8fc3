#pragma once

#include "baseline/policy.hpp"
#include "baseline/row.hpp"

// What growth of registers or shared memory costs, for registers = "costly".

namespace kb {

struct Consequence {
  Level level = Level::allow;      ///< A warning if the block size is unknown, and only unusual ones suffer.
  std::vector<std::int64_t> sizes; ///< The block sizes that suffer, the most usual first.
  std::vector<MetricId> culprits;  ///< Registers, shared memory or both.
  std::int64_t blocks_before = 0;  ///< Resident at the first of `sizes`,
  std::int64_t blocks_after = 0;   ///< where zero means that it no longer launches.
  PerMetric<std::int64_t> blocks_alone; ///< Had only the registers, or only the shared memory, grown.
  bool is_size_known = false;

  /// What to say of one culprit: "at 256 threads that is 2 blocks per SM instead of 8"
  std::string text(MetricId culprit) const;
  bool stops_launch(MetricId culprit) const;
};

/// What that launch would ask with the row's figures.
Demand demand_in(const BaselineRow& row, Demand launch);

/// Whether a Triton kernel's tensor memory, had it alone grown, would have a consequence.
bool is_tensor_memory_costly(const BaselineRow& before, const Demand& now);

/// `launch` is the kernel's demand as it is now, if that is known; the rows give the figures.
Consequence consequence_of(const BaselineRow& before, const BaselineRow& after,
                           const std::optional<Demand>& launch);

} // namespace kb
