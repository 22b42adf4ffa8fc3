#pragma once

#include "model/metric.hpp"
#include "sys/file.hpp"

#include <map>

namespace kb {

enum class Level : std::uint8_t { allow, warn, error };

/// Growth that is let through.
struct Tolerance {
  double amount = 0;
  bool percent = false;

  double allowed(double old_value) const { return old_value + (percent ? old_value * amount / 100 : amount); }
};

inline PerMetric<bool> spill_metrics() {
  PerMetric<bool> all;
  std::ranges::transform(metrics(), all.values.begin(), &Metric::is_spill);
  return all;
}

/// The budget's [baseline] table. A key that is absent means what `init` writes.
struct BaselinePolicy {
  enum class Registers : std::uint8_t { any, step, occupancy, costly };

  bool declared = false; ///< The budget has a [baseline] table, so the file is expected.
  fs::path file;
  Registers registers = Registers::costly;
  PerMetric<std::optional<Tolerance>> tolerance;
  PerMetric<bool> excuse = spill_metrics();
  Level missing = Level::error;
  Level hazards = Level::error;
  std::map<std::string_view, Level> hazards_by_cause; ///< Exceptions to that.

  Level level_of(std::string_view cause) const {
    const auto found = hazards_by_cause.find(cause);
    return found == hazards_by_cause.end() ? hazards : found->second;
  }
  Level strictest_hazard_level() const {
    Level strictest = hazards;
    for (const auto& [cause, level] : hazards_by_cause) {
      strictest = std::max(strictest, level);
    }
    return strictest;
  }

  /// Whether the baseline holds the metric and fails its growth.
  bool tracks(const Metric& metric) const {
    const bool named = excuse[metric.id] || tolerance[metric.id].has_value();
    return metric.ratcheted || (named && !metric.is_minimum() && !metric.is_spill);
  }
};

} // namespace kb
