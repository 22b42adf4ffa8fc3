#include "baseline/growth.hpp"

#include "baseline/consequence.hpp"
#include "sys/text.hpp"

#include <cmath>

namespace kb {

namespace {

bool crosses_step(const Change& change) {
  return std::ceil(change.after.value.value_or(0) / 8) > std::ceil(change.before.value.value_or(0) / 8);
}

/// With no block size to go by, a block lost at any size counts.
bool loses_block(const Change& change, Demand after) {
  Demand before = after;
  before.registers = static_cast<std::int64_t>(change.before.value.value_or(0));
  const std::int64_t given = after.block_size;
  for (std::int64_t size = given == 0 ? 32 : given; size <= (given == 0 ? 1024 : given); size += 32) {
    before.block_size = after.block_size = size;
    if (occupancy(after).blocks_per_sm < occupancy(before).blocks_per_sm) {
      return true;
    }
  }
  return false;
}

/// Under registers = "costly", whether the growth is let through. A tolerance that the user wrote decides
/// alone.
bool is_harmless(const Metric& metric, const BaselinePolicy& policy, const Consequence& consequence) {
  if (!metric.ratcheted || metric.is_spill || policy.tolerance[metric.id]) {
    return false;
  }
  return consequence.level != Level::error || std::ranges::count(consequence.culprits, metric.id) == 0;
}

/// Where spills are only counted by the marks in a binary, and so in part, the stack is the better witness.
bool stack_stands_for_spills(const BaselineRow& before, const BaselineRow& after) {
  const Reading spills =
      worse_of(before.figures[MetricId::spill_bytes], after.figures[MetricId::spill_bytes]);
  return spills.at_least && spills.value > 0;
}

bool is_tolerated(const Reading& before, const Reading& after, const std::optional<Tolerance>& tolerance) {
  return tolerance && before.value && after.value <= tolerance->allowed(*before.value);
}

} // namespace

std::string Change::text() const {
  const auto show = [&](const Reading& reading) {
    return metric->show(reading.value.value_or(0)) + (reading.at_least ? "+" : "");
  };
  return sprint("{} {} -> {}", replace_all(metric->name, "_", " "), show(before), show(after));
}

std::vector<Change> changes_between(const BaselineRow& before, const BaselineRow& after,
                                    const BaselinePolicy& policy) {
  std::vector<Change> changes;
  for (const Metric& metric : metrics()) {
    const Change change{&metric, before.figures[metric.id], after.figures[metric.id]};
    if (!change.before.value || !change.after.value || change.before.value == change.after.value ||
        before.provisional != after.provisional || !policy.tracks(metric)) {
      continue;
    }
    // Two lower bounds of one kind are compared as they are.
    if (change.before.at_least == change.after.at_least || change.is_growth() == change.after.at_least) {
      changes.push_back(change);
    }
  }
  return changes;
}

std::vector<Change> untolerated_growth(const BaselineRow& before, const BaselineRow& after,
                                       const BaselinePolicy& policy) {
  std::vector<Change> changes = changes_between(before, after, policy);
  std::erase_if(changes, [&](const Change& change) {
    constexpr MetricId k_total = MetricId::spill_bytes;
    return !change.is_growth() ||
           is_tolerated(change.before, change.after, policy.tolerance[change.metric->id]) ||
           (change.metric->is_spill &&
            is_tolerated(before.figures[k_total], after.figures[k_total], policy.tolerance[k_total]));
  });
  return changes;
}

std::vector<Change> regressions(const BaselineRow& before, const BaselineRow& after,
                                const BaselinePolicy& policy, const std::optional<Demand>& demand) {
  using Registers = BaselinePolicy::Registers;
  std::vector<Change> changes = untolerated_growth(before, after, policy);
  const bool by_stack = stack_stands_for_spills(before, after);
  if (by_stack && after.figures[MetricId::stack].value < before.figures[MetricId::stack].value) {
    std::erase_if(changes, [](const Change& change) { return change.metric->is_spill; });
  }
  if (policy.registers == Registers::costly && !changes.empty()) {
    const Consequence consequence = consequence_of(before, after, demand);
    std::erase_if(changes, [&](const Change& change) {
      return !(by_stack && change.metric->id == MetricId::stack) &&
             is_harmless(*change.metric, policy, consequence);
    });
  } else if (policy.registers != Registers::any) {
    std::erase_if(changes, [&](const Change& change) {
      const bool by_occupancy = policy.registers == Registers::occupancy && demand;
      return change.metric->id == MetricId::registers &&
             (by_occupancy ? !loses_block(change, *demand) : !crosses_step(change));
    });
  }
  return changes;
}

} // namespace kb
