#pragma once

#include "baseline/coverage.hpp"
#include "baseline/scopes.hpp"
#include "model/pattern.hpp"

namespace kb {

enum class Ratchet : std::uint8_t {
  accept,  ///< Records what is there.
  tighten, ///< Lowers the figures that have fallen, and never raises one.
  prune,   ///< Drops the rows of kernels that are gone.
};

struct BaselineUpdate {
  Baseline rows;
  std::int64_t added = 0;
  std::int64_t changed = 0;
  std::int64_t removed = 0;
  std::vector<std::string> raised; ///< A line for each row that now allows more.
};

/// The baseline after `action`. Rows of a variant, toolkit or architecture that the measurements lack stay as
/// they are, and so do those whose name `only` does not match. A pure function.
BaselineUpdate update_baseline(const Baseline& baseline, const Measurements& measurements,
                               const BaselinePolicy& policy, Ratchet action,
                               const std::optional<Pattern>& only, const CoverageOptions& options);

} // namespace kb
