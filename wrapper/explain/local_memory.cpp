#include "explain/local_memory.hpp"

#include "model/arch.hpp"
#include "model/metric.hpp"
#include "sass/decoder.hpp"

#include <algorithm>

// Nothing names the objects in a stack frame, so an array is found by elimination. Each spill slot is stored
// to at least once, which makes the spill stores an upper bound on the spills' share of the frame.

namespace kb {

namespace {

constexpr std::int64_t k_frame_alignment = 8;
/// The array of the slow path: 32 bytes for floats, and 40 to 48 for doubles (CUDA 12.0 to 13.2).
constexpr std::int64_t k_most_trig_bytes = 48;

std::int64_t spills_in(const Callee* callee) {
  return callee->spill_stores.value_or(0) + callee->spill_loads.value_or(0);
}

void sort_callees(const Kernel& kernel, LocalMemory& memory) {
  for (const Callee& callee : kernel.callees) {
    memory.prints = memory.prints || callee.symbol == "vprintf";
    memory.slow_trig = memory.slow_trig || callee.symbol.starts_with("__internal_trig_reduction");
    if (callee.recursive) {
      memory.recursive.push_back(&callee);
    } else if (spills_in(&callee) > 0) {
      memory.spilling.push_back(&callee);
    } else if (callee.stack_frame > 0) {
      memory.with_frames.push_back(&callee);
    }
  }
  std::ranges::stable_sort(memory.spilling, std::greater(), spills_in);
}

/// The bytes of the kernel's own frame that neither spills nor trigonometry can account for.
std::int64_t unexplained_bytes(const Kernel& kernel, const LocalMemory& memory) {
  std::int64_t slots = kernel.spill_stores.value_or(0);
  for (const Callee* callee : memory.spilling) {
    // In a whole program, a callee without a frame spills into the kernel's.
    slots += callee->stack_frame > 0 ? 0 : callee->spill_stores.value_or(0);
  }
  slots = (slots + k_frame_alignment - 1) / k_frame_alignment * k_frame_alignment;
  const std::int64_t rest =
      kernel.stack_frame.value_or(memory.stack) - slots - (memory.slow_trig ? k_most_trig_bytes : 0);
  // Wide spills leave holes between their slots.
  return rest > (slots > 0 ? 2 * k_frame_alignment : 0) ? rest : 0;
}

LocalMemory::Rest cause_of_rest(const Kernel& kernel, const LocalMemory& memory) {
  using enum LocalMemory::Rest;
  if (kernel.debug) {
    return debug;
  }
  if (!kernel.binary_read) {
    return unseen;
  }
  if (!kernel.spill_stores || kernel.spills_lower_bound) {
    return array_or_spills;
  }
  if (memory.prints) {
    return array_or_printf;
  }
  const bool decoded = sass::can_decode(parse_arch(kernel.arch).value_or(Arch{}).number);
  return decoded || memory.rest_bytes > k_most_trig_bytes ? array : array_or_trig;
}

} // namespace

LocalMemory trace_local_memory(const Kernel& kernel) {
  LocalMemory memory{
      .stack = static_cast<std::int64_t>(metric(MetricId::stack).read(kernel, {}).value.value_or(0)),
      .own_spills = kernel.spill_stores.value_or(0) + kernel.spill_loads.value_or(0),
      .slow_trig = kernel.slow_trig};
  sort_callees(kernel, memory);
  memory.slow_trig = memory.slow_trig && memory.stack > 0;
  memory.prints = memory.prints && memory.stack > 0;
  memory.rest_bytes = unexplained_bytes(kernel, memory);
  if (memory.rest_bytes > 0) {
    memory.rest = cause_of_rest(kernel, memory);
  }
  return memory;
}

} // namespace kb
