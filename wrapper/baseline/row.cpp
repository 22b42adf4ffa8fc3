#include "baseline/row.hpp"

#include "model/measurements.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

PerMetric<Reading> figures_of(const Kernel& kernel) {
  const MaybeOccupancy no_launch;
  PerMetric<Reading> figures;
  for (const Metric& metric : metrics()) {
    if (metric.is_spill || !kernel.is_function) {
      figures[metric.id] = metric.read(kernel, no_launch);
    }
  }
  return figures;
}

BaselineRow keyless_row_of(const Kernel& kernel) {
  BaselineRow row{.is_function = kernel.is_function,
                  .provisional = kernel.provisional && !kernel.is_function,
                  .figures = figures_of(kernel)};
  if (kernel.code) {
    row.hazards = kernel.code->hazards;
  }
  return row;
}

BaselineRow row_of(const Kernel& kernel) {
  BaselineRow row = keyless_row_of(kernel);
  row.source = kernel.source;
  row.name = identity(kernel.name);
  row.variant = kernel.source.empty() && kernel.variant.empty() ? k_any_variant : kernel.variant;
  row.toolkit = kernel.toolkit;
  row.arch = kernel.arch;
  for (const std::int64_t length :
       kernel.triton ? std::span(kernel.triton->tiles) : std::span<const std::int64_t>()) {
    row.tiles += sprint("{}{}", row.tiles.empty() ? "" : ",", length);
  }
  return row;
}

bool same_key(const BaselineRow& a, const BaselineRow& b) {
  return a.arch == b.arch && a.name == b.name && a.source == b.source && a.variant == b.variant &&
         a.toolkit == b.toolkit && a.is_function == b.is_function;
}

bool same_facts(const BaselineRow& a, const BaselineRow& b) {
  // The total is not stored: it follows from the stores and the loads.
  const auto agree = [&](const Metric& metric) {
    return metric.id == MetricId::spill_bytes || a.figures[metric.id] == b.figures[metric.id];
  };
  return std::ranges::all_of(metrics(), agree) && a.provisional == b.provisional && a.hazards == b.hazards &&
         a.tiles == b.tiles;
}

bool row_less(const BaselineRow& a, const BaselineRow& b) {
  const auto order = std::tie(a.source, a.is_function, a.name, a.variant) <=>
                     std::tie(b.source, b.is_function, b.name, b.variant);
  if (order != 0) {
    return order < 0;
  }
  return a.toolkit != b.toolkit ? natural_less(a.toolkit, b.toolkit) : natural_less(a.arch, b.arch);
}

void take_worst(BaselineRow& kept, const BaselineRow& other) {
  if (kept.provisional != other.provisional) {
    kept = kept.provisional ? other : kept;
    return;
  }
  for (const Metric& metric : metrics()) {
    kept.figures[metric.id] = worse_of(kept.figures[metric.id], other.figures[metric.id]);
  }
  unite(kept.hazards, other.hazards);
}

Labels labels_of(const Baseline& rows) {
  Labels labels;
  for (const BaselineRow& row : rows) {
    labels.add(row.name);
  }
  return labels;
}

void normalise(Baseline& rows) {
  std::ranges::stable_sort(rows, row_less);
  Baseline merged;
  merged.reserve(rows.size());
  for (BaselineRow& row : rows) {
    if (!merged.empty() && same_key(merged.back(), row)) {
      take_worst(merged.back(), row);
    } else {
      merged.push_back(std::move(row));
    }
  }
  rows = std::move(merged);
}

} // namespace kb
