#include "model/metric.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <cmath>

namespace kb {

namespace {

Reading total_spills(const Kernel& kernel, bool stores, bool loads) {
  double sum = 0;
  bool complete = !kernel.spills_lower_bound;
  const auto add = [&](const auto& function) {
    for (const Figure& part : {stores ? function.spill_stores : 0, loads ? function.spill_loads : 0}) {
      sum += static_cast<double>(part.value_or(0));
      complete = complete && part.has_value();
    }
  };
  add(kernel);
  std::ranges::for_each(kernel.callees, add);
  return complete || sum > 0 ? Reading{sum, !complete} : Reading{};
}

std::vector<KernelFigure> list_kernel_figures() {
  std::vector<KernelFigure> figures;
  for (const Metric& metric : metrics()) {
    if (metric.field != nullptr) {
      figures.push_back({metric.name, metric.field});
    }
  }
  figures.insert(figures.end(), {{"spill_stores", &Kernel::spill_stores},
                                 {"spill_loads", &Kernel::spill_loads},
                                 {"stack_frame", &Kernel::stack_frame},
                                 {"cumulative_stack", &Kernel::cumulative_stack},
                                 {"local_memory", &Kernel::local_memory},
                                 {"launch_bound", &Kernel::launch_bound},
                                 {"register_cap", &Kernel::register_cap}});
  return figures;
}

} // namespace

Reading derive_spill_bytes(const Kernel& kernel, const MaybeOccupancy&) {
  return total_spills(kernel, true, true);
}

Reading derive_spill_stores(const Kernel& kernel, const MaybeOccupancy&) {
  return total_spills(kernel, true, false);
}

Reading derive_spill_loads(const Kernel& kernel, const MaybeOccupancy&) {
  return total_spills(kernel, false, true);
}

Reading derive_stack(const Kernel& kernel, const MaybeOccupancy&) {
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

Reading derive_constant_memory(const Kernel& kernel, const MaybeOccupancy&) {
  if (!kernel.constant_memory) {
    return {};
  }
  double sum = 0;
  for (const auto& [bank, bytes] : *kernel.constant_memory) {
    sum += bank == 0 ? 0 : static_cast<double>(bytes);
  }
  return {sum};
}

Reading derive_occupancy(const Kernel&, const MaybeOccupancy& occupancy) {
  return occupancy ? Reading{std::round(occupancy->percent * 10) / 10} : Reading{};
}

Reading derive_blocks_per_sm(const Kernel&, const MaybeOccupancy& occupancy) {
  return occupancy ? Reading{occupancy->blocks_per_sm} : Reading{};
}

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

std::span<const KernelFigure> kernel_figures() {
  static const std::vector<KernelFigure> figures = list_kernel_figures();
  return figures;
}

const Metric* find_metric(std::string_view name) {
  const auto* found =
      std::ranges::find_if(k_metrics, [&](const Metric& m) { return m.name == name || m.key == name; });
  return found == std::end(k_metrics) ? nullptr : found;
}

} // namespace kb
