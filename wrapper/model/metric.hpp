#pragma once

#include "model/occupancy.hpp"

#include <array>

namespace kb {

/// A value of a metric, or a limit on it. Only occupancy is ever fractional.
using Amount = std::optional<double>;

struct Reading {
  Amount value;
  bool at_least = false; ///< A part is unknown, so the true value may be higher.

  Amount exact() const { return at_least ? Amount() : value; }
  bool operator==(const Reading&) const = default;
};

enum class MetricId : std::uint8_t {
  registers,
  spill_bytes,
  spill_stores,
  spill_loads,
  stack,
  shared_memory,
  constant_memory,
  barriers,
  code_size,
  occupancy,
  blocks_per_sm,
};
constexpr std::size_t k_metric_count = 11;

enum class Unit : std::uint8_t { count, bytes, percent };

/// A row of the one table behind the budget keys, the checks, the baseline and the report columns.
struct Metric {
  MetricId id;
  std::string_view name;    ///< "registers"
  std::string_view key;     ///< "max_registers"
  std::string_view heading; ///< For a narrow column.
  std::string_view phrase;  ///< What a kernel does, with "{}" for the value.
  std::string_view help;
  Unit unit;
  bool is_spill;
  bool ratcheted; ///< The baseline always holds it, and fails its growth.
  Reading (*read)(const Kernel&, const std::optional<Occupancy>&);

  bool is_minimum() const { return key.starts_with("min_"); }
  bool breaks(double value, double limit) const { return is_minimum() ? value < limit : value > limit; }
  /// "uses 176 registers"
  std::string describe(const Reading& reading) const;
  /// "168", "50%"
  std::string show(double amount) const;
};

const std::array<Metric, k_metric_count>& metrics();
const Metric& metric(MetricId id);
/// By its name or its key; null if there is none.
const Metric* find_metric(std::string_view name);

/// One value for each metric.
template <class T>
struct PerMetric {
  std::array<T, k_metric_count> values{};

  T& operator[](MetricId id) { return values[static_cast<std::size_t>(id)]; }
  const T& operator[](MetricId id) const { return values[static_cast<std::size_t>(id)]; }
  bool operator==(const PerMetric&) const = default;
};

} // namespace kb
