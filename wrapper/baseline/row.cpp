#include "baseline/row.hpp"

#include "baseline/hazard_changes.hpp"
#include "model/digest.hpp"
#include "model/measurements.hpp"
#include "model/name.hpp"
#include "model/toolkit.hpp"
#include "sys/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace kb {

namespace {

/// Enough to tell the members of one group apart.
constexpr std::size_t k_stored_digits = 8;

std::set<BlindSpot> blind_spots_of(const Kernel& kernel) {
  std::set<BlindSpot> spots;
  if (kernel.provisional) {
    spots.insert(BlindSpot::unlinked);
  } else if (const std::optional<BlindSpot> spot = blind_spot_in_code(kernel)) {
    spots.insert(*spot);
  }
  if (kernel.code && kernel.code->hazards.size() > 1) {
    spots.insert(BlindSpot::shared_row);
  }
  return spots;
}

TritonFacts triton_facts_in(const BaselineRow& row) {
  const auto option = [&](std::string_view mark) {
    std::string_view rest = std::string_view(row.name).substr(std::min(row.name.find(mark), row.name.size()));
    return consume(rest, mark) ? consume_integer(rest).value_or(1) : 1;
  };
  TritonFacts facts{.num_warps = option(k_launch_options_mark),
                    .num_stages = option(", stages="),
                    .num_ctas = option(", ctas="),
                    .shared = row.figure(MetricId::shared_memory).value_or(0),
                    .tensor_memory = row.tensor_memory.value_or(0)};
  for (const std::string_view length : split(row.tiles, ',')) {
    facts.tiles.push_back(parse_integer(length).value_or(0));
  }
  return facts;
}

} // namespace

std::optional<BlindSpot> blind_spot_in_code(const Kernel& kernel) {
  if (kernel.code && kernel.code->hazards.empty()) {
    return BlindSpot::unknown_code;
  }
  if (!kernel.code || known_summaries(kernel.code->hazards).empty()) {
    return BlindSpot::no_code;
  }
  return kernel.code->calls_pointer ? std::optional(BlindSpot::pointer_call) : std::nullopt;
}

BaselineRow row_of(const Kernel& kernel) {
  BaselineRow row{.source = kernel.source,
                  .name = identity(kernel.name),
                  .variant = kernel.source.empty() && kernel.variant.empty() ? std::string(k_any_variant)
                                                                             : kernel.variant,
                  .toolkit = kernel.toolkit,
                  .arch = kernel.arch,
                  .is_function = kernel.is_function};
  for (const Metric& metric : metrics()) {
    if (metric.is_spill || !kernel.is_function) {
      row.figures[metric.id] = metric.read(kernel, {});
    }
  }
  // Only a compile prints advisories, and a bare binary has no source.
  if (!kernel.source.empty() || !kernel.binary_read || !kernel.advisories.empty()) {
    std::set<std::string>& codes = row.advisories.emplace();
    std::ranges::transform(kernel.advisories, std::inserter(codes, codes.end()), &Advisory::code);
  }
  if (kernel.is_function) {
    return row;
  }
  row.provisional = kernel.provisional;
  row.launch_bound = kernel.triton ? Figure() : kernel.launch_bound;
  row.blind_spots = blind_spots_of(kernel);
  if (const std::optional<TritonFacts>& facts = kernel.triton) {
    row.tiles = fmt::to_string(fmt::join(facts->tiles, ","));
    row.tensor_memory = facts->tensor_memory > 0 ? Figure(facts->tensor_memory) : Figure();
  }
  if (kernel.code) {
    row.hazards = kernel.code->hazards;
    row.parameters = kernel.code->parameters;
    row.digest = is_numbered(row) ? kernel.code->digest.substr(0, k_stored_digits) : "";
    const bool is_all_seen = !kernel.provisional && !kernel.estimated && !kernel.code->hazards.empty();
    row.whole_digest = is_all_seen && is_whole_digest(kernel.code->digest) ? kernel.code->digest : "";
  }
  return row;
}

Kernel kernel_of(const BaselineRow& row) {
  Kernel kernel{.symbol = row.name,
                .name = row.name,
                .arch = row.arch,
                .source = row.source,
                .toolkit = row.toolkit,
                .variant = row.variant == k_any_variant ? "" : row.variant,
                .spill_stores = row.figure(MetricId::spill_stores),
                .spill_loads = row.figure(MetricId::spill_loads),
                .stack_frame = row.figure(MetricId::stack),
                .cumulative_stack =
                    row.figures[MetricId::stack].exact() ? row.figure(MetricId::stack) : Figure(),
                .launch_bound = row.launch_bound,
                .binary_read = !row.advisories,
                .provisional = row.provisional,
                .spills_lower_bound = row.figures[MetricId::spill_bytes].at_least,
                .is_function = row.is_function};
  for (const Metric& metric : metrics()) {
    if (metric.field != nullptr) {
      kernel.*metric.field = row.figure(metric.id);
    }
  }
  if (const Figure bytes = row.figure(MetricId::constant_memory)) {
    kernel.constant_memory = ConstantBanks{{1, *bytes}};
  }
  for (const std::string& code : row.advisories.value_or(std::set<std::string>())) {
    kernel.advisories.push_back({code});
  }
  if (!row.hazards.empty() || row.blind_spots.contains(BlindSpot::unknown_code)) {
    kernel.code = CodeFacts{.hazards = row.hazards,
                            .digest = row.digest,
                            .calls_pointer = row.blind_spots.contains(BlindSpot::pointer_call)};
  }
  if (has_triton(row.toolkit)) {
    kernel.triton = triton_facts_in(row);
  }
  return kernel;
}

bool is_numbered(const BaselineRow& row) {
  return contains(row.name, "#");
}

const BaselineRow* row_with_key(const Baseline& sorted, const BaselineRow& key) {
  const auto found = std::ranges::lower_bound(sorted, key, row_less);
  return found != sorted.end() && same_key(*found, key) ? &*found : nullptr;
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
  const auto others = [](const BaselineRow& row) {
    return std::tie(row.provisional, row.launch_bound, row.tensor_memory, row.hazards, row.advisories,
                    row.blind_spots, row.tiles, row.digest);
  };
  return std::ranges::all_of(metrics(), agree) && others(a) == others(b);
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
  kept.tensor_memory = std::max(kept.tensor_memory, other.tensor_memory);
  unite(kept.hazards, other.hazards);
  kept.whole_digest = united_digest(kept.whole_digest, other.whole_digest);
  kept.usage = kept.usage ? kept.usage : other.usage;
  if (!kept.advisories) {
    kept.advisories = other.advisories;
  } else if (other.advisories) {
    kept.advisories->insert(other.advisories->begin(), other.advisories->end());
  }
  kept.blind_spots.insert(other.blind_spots.begin(), other.blind_spots.end());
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
