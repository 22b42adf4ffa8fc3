#include "model/metric.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <cmath>

namespace kb {

namespace {

using MaybeOccupancy = std::optional<Occupancy>;

template <Figure Kernel::*Field>
Reading read_field(const Kernel& kernel, const MaybeOccupancy&) {
  return {kernel.*Field};
}

template <bool Stores, bool Loads>
Reading read_spills(const Kernel& kernel, const MaybeOccupancy&) {
  double sum = 0;
  bool complete = !kernel.spills_lower_bound;
  const auto add = [&](const auto& function) {
    for (const Figure& part : {Stores ? function.spill_stores : 0, Loads ? function.spill_loads : 0}) {
      sum += static_cast<double>(part.value_or(0));
      complete = complete && part.has_value();
    }
  };
  add(kernel);
  std::ranges::for_each(kernel.callees, add);
  return complete || sum > 0 ? Reading{sum, !complete} : Reading{};
}

Reading read_stack(const Kernel& kernel, const MaybeOccupancy&) {
  if (kernel.cumulative_stack || !kernel.stack_frame) {
    return {kernel.cumulative_stack ? kernel.cumulative_stack
            : kernel.linked         ? Figure()
                                    : kernel.local_memory};
  }
  // Recursion, or calls that no link has resolved: at least the kernel's frame and its largest callee's.
  std::int64_t deepest = 0;
  for (const Callee& callee : kernel.callees) {
    deepest = std::max(deepest, callee.stack_frame.value_or(0));
  }
  const std::int64_t sum = *kernel.stack_frame + deepest;
  return sum > 0 ? Reading{sum, true} : Reading{};
}

Reading read_constants(const Kernel& kernel, const MaybeOccupancy&) {
  if (!kernel.constant_memory) {
    return {};
  }
  double sum = 0;
  for (const auto& [bank, bytes] : *kernel.constant_memory) {
    sum += bank == 0 ? 0 : static_cast<double>(bytes);
  }
  return {sum};
}

Reading read_occupancy(const Kernel&, const MaybeOccupancy& occupancy) {
  return occupancy ? Reading{std::round(occupancy->percent * 10) / 10} : Reading{};
}

Reading read_blocks(const Kernel&, const MaybeOccupancy& occupancy) {
  return occupancy ? Reading{occupancy->blocks_per_sm} : Reading{};
}

constexpr std::array<Metric, k_metric_count> k_metrics{{
    {MetricId::registers, "registers", "max_registers", "regs", "uses {} registers", "Registers per thread.",
     Unit::count, false, true, read_field<&Kernel::registers>},
    {MetricId::spill_bytes, "spill_bytes", "max_spill_bytes", "spills", "spills {} bytes",
     "Spill stores plus spill loads, with those of the functions that the kernel calls.", Unit::bytes, true,
     false, read_spills<true, true>},
    {MetricId::spill_stores, "spill_stores", "max_spill_stores", "stores", "has {} bytes of spill stores",
     "Spill stores, with those of the functions that the kernel calls.", Unit::bytes, true, true,
     read_spills<true, false>},
    {MetricId::spill_loads, "spill_loads", "max_spill_loads", "loads", "has {} bytes of spill loads",
     "Spill loads, with those of the functions that the kernel calls.", Unit::bytes, true, true,
     read_spills<false, true>},
    {MetricId::stack, "stack", "max_stack", "stack", "uses {} bytes of stack",
     "Cumulative stack per thread (lmem in old logs).", Unit::bytes, false, true, read_stack},
    {MetricId::shared_memory, "shared_memory", "max_shared_memory", "shared",
     "uses {} bytes of shared memory", "Static shared memory per block.", Unit::bytes, false, true,
     read_field<&Kernel::shared_memory>},
    {MetricId::constant_memory, "constant_memory", "max_constant_memory", "const",
     "uses {} bytes of constant memory", "The kernel's constant banks, without bank 0 (the arguments).",
     Unit::bytes, false, false, read_constants},
    {MetricId::barriers, "barriers", "max_barriers", "barriers", "uses {} barriers", "Barriers per block.",
     Unit::count, false, false, read_field<&Kernel::barriers>},
    {MetricId::code_size, "code_size", "max_code_size", "code", "has {} bytes of code",
     "Bytes of machine code.", Unit::bytes, false, false, read_field<&Kernel::code_size>},
    {MetricId::occupancy, "occupancy", "min_occupancy", "occupancy", "reaches {} occupancy",
     "Resident warps, in per cent of what a multiprocessor can hold.", Unit::percent, false, false,
     read_occupancy},
    {MetricId::blocks_per_sm, "blocks_per_sm", "min_blocks_per_sm", "blocks", "fits {} blocks per SM",
     "Resident blocks per multiprocessor.", Unit::count, false, false, read_blocks},
}};

} // namespace

std::string Metric::describe(const Reading& reading) const {
  const std::string value =
      sprint("{}{}", reading.at_least ? "at least " : "", show(reading.value.value_or(0)));
  std::string text(phrase);
  if (reading.value == 1 && unit == Unit::count) {
    text.erase(text.rfind('s'), 1);
  }
  return replace_all(text, "{}", value);
}

std::string Metric::show(double amount) const {
  return sprint("{}{}", std::round(amount * 10) / 10, unit == Unit::percent ? "%" : "");
}

const std::array<Metric, k_metric_count>& metrics() {
  return k_metrics;
}

const Metric& metric(MetricId id) {
  return k_metrics[static_cast<std::size_t>(id)];
}

const Metric* find_metric(std::string_view name) {
  const auto* found =
      std::ranges::find_if(k_metrics, [&](const Metric& m) { return m.name == name || m.key == name; });
  return found == k_metrics.end() ? nullptr : found;
}

} // namespace kb
