#pragma once

#include "baseline/coverage.hpp"
#include "baseline/policy.hpp"
#include "model/pattern.hpp"

namespace kb {

enum class Ratchet : std::uint8_t {
  accept,  ///< Records what is there.
  tighten, ///< Lowers the figures that have fallen, and never raises one.
  prune,   ///< Drops the rows of kernels that are gone.
};

/// The kernels whose rows may change.
struct RowSelection {
  std::optional<Pattern> kernel;
  std::optional<std::string> source; ///< A glob.

  bool is_all() const { return !kernel && !source; }
  bool picks(std::string_view name, std::string_view in_source) const;
};

struct BaselineUpdate {
  Baseline rows;
  std::int64_t added = 0;
  std::int64_t changed = 0;
  std::int64_t removed = 0;
};

/// The baseline after `action`. Rows of a variant, toolkit or architecture that the measurements lack stay as
/// they are. A pure function.
BaselineUpdate update_baseline(const Baseline& baseline, const Measurements& measurements,
                               const BaselinePolicy& policy, Ratchet action, const RowSelection& only,
                               const CoverageOptions& options);

} // namespace kb
