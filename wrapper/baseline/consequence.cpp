#include "baseline/consequence.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// In the timed edits, losing a third of the resident warps was by itself harmless, and half sometimes was
/// not.
constexpr double k_costly_share = 0.4;

/// The most usual first, as that is the one that a message gives figures for.
constexpr std::int64_t k_usual_sizes[] = {256, 128, 512};
constexpr std::int64_t k_unusual_sizes[] = {1024, 64};

/// Where an unknown block size is guessed at, as the cost of being wrong is a crash.
constexpr std::int64_t k_large_sizes[] = {512, 1024};

/// It stands in for an architecture whose limits are unknown. All so far have its register file.
constexpr const char* k_typical_arch = "sm_80";

Demand typical_launch(const std::string& arch) {
  const auto on = [](const std::string& name) {
    return demand_of({.arch = name, .registers = 0, .shared_memory = 0}, {}, {});
  };
  return on(arch).value_or(on(k_typical_arch).value_or(Demand()));
}

std::int64_t blocks_at(std::int64_t size, Demand demand) {
  demand.block_size = size;
  return occupancy(demand).blocks_per_sm;
}

bool suffers(std::int64_t size, const Demand& before, const Demand& after) {
  const auto earlier = static_cast<double>(blocks_at(size, before));
  return static_cast<double>(blocks_at(size, after)) < earlier * (1 - k_costly_share);
}

/// The culprits are those whose growth alone would do it, or else both.
void find_culprits(std::int64_t size, const Demand& before, const Demand& after, Consequence& consequence) {
  Demand with_registers = before;
  with_registers.registers = after.registers;
  Demand with_shared = before;
  with_shared.static_shared = after.static_shared;
  consequence.blocks_alone[MetricId::registers] = blocks_at(size, with_registers);
  consequence.blocks_alone[MetricId::shared_memory] = blocks_at(size, with_shared);
  const bool by_registers = suffers(size, before, with_registers);
  if (by_registers == suffers(size, before, with_shared)) {
    consequence.culprits = {MetricId::registers, MetricId::shared_memory};
  } else {
    consequence.culprits = {by_registers ? MetricId::registers : MetricId::shared_memory};
  }
}

/// With no block size to go by, it is an error if most of the usual sizes suffer, or a large one no longer
/// launches.
void judge_all_sizes(const Demand& before, const Demand& after, Consequence& consequence) {
  const auto is_hit = [&](std::int64_t size) { return suffers(size, before, after); };
  std::ranges::copy_if(k_usual_sizes, std::back_inserter(consequence.sizes), is_hit);
  const auto launched =
      std::ranges::count_if(k_usual_sizes, [&](std::int64_t size) { return blocks_at(size, before) > 0; });
  if (2 * std::ssize(consequence.sizes) > launched) {
    consequence.level = Level::error;
    return;
  }
  for (const std::int64_t size : k_large_sizes) {
    if (blocks_at(size, before) > 0 && blocks_at(size, after) == 0) {
      consequence.level = Level::error;
      consequence.sizes = {size};
      return;
    }
  }
  std::ranges::copy_if(k_unusual_sizes, std::back_inserter(consequence.sizes), is_hit);
  consequence.level = consequence.sizes.empty() ? Level::allow : Level::warn;
}

} // namespace

Demand demand_in(const BaselineRow& row, Demand launch) {
  launch.registers = row.figure(MetricId::registers).value_or(launch.registers);
  if (const Figure bytes = row.figure(MetricId::shared_memory)) {
    launch.set_shared_memory(*bytes);
  }
  return launch;
}

bool is_tensor_memory_costly(const BaselineRow& before, const Demand& now) {
  Demand earlier = demand_in(before, now);
  earlier.tensor_columns = before.tensor_memory.value_or(0);
  Demand with_columns = earlier;
  with_columns.tensor_columns = now.tensor_columns;
  return suffers(now.block_size, earlier, with_columns);
}

// It takes only one of them to stop a launch, and the other is not to blame for that.
bool Consequence::stops_launch(MetricId culprit) const {
  return blocks_after == 0 && blocks_alone[culprit] == 0;
}

std::string Consequence::text(MetricId culprit) const {
  if (stops_launch(culprit)) {
    return sprint("it no longer launches with {} threads", sizes[0]);
  }
  const std::int64_t blocks = blocks_after == 0 ? blocks_alone[culprit] : blocks_after;
  return sprint("at {} threads that is {} per SM instead of {}", sizes[0], count_of(blocks, "block"),
                blocks_before);
}

Consequence consequence_of(const BaselineRow& before, const BaselineRow& after,
                           const std::optional<Demand>& launch) {
  const Demand now = demand_in(after, launch ? *launch : typical_launch(after.arch));
  const Demand earlier = demand_in(before, now);
  Consequence consequence{.is_size_known = now.block_size != 0};
  if (!consequence.is_size_known) {
    judge_all_sizes(earlier, now, consequence);
  } else if (suffers(now.block_size, earlier, now)) {
    consequence.level = Level::error;
    consequence.sizes = {now.block_size};
  }
  if (!consequence.sizes.empty()) {
    const std::int64_t size = consequence.sizes[0];
    find_culprits(size, earlier, now, consequence);
    consequence.blocks_before = blocks_at(size, earlier);
    consequence.blocks_after = blocks_at(size, now);
  }
  return consequence;
}

} // namespace kb
