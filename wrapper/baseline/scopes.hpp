#pragma once

#include "baseline/pairing.hpp"

#include <deque>

namespace kb {

/// Figures are only comparable within one of these.
struct Scope {
  std::string variant;
  std::string toolkit;
  std::string arch;

  auto operator<=>(const Scope&) const = default;
  /// "sm_90, CUDA 13.0, Release"
  std::string text() const;
};

Scope scope_of(const BaselineRow& row);

/// The present rows of one scope, and the earlier rows to compare them with.
struct ScopeRows {
  Scope scope;
  Rows present;
  Rows earlier;
  bool recorded = false; ///< If not, `earlier` is from the nearest scope that is, if there is any.
  std::optional<Scope> nearest;
  Rows other_toolkit; ///< Those of the nearest scope that differs in nothing else.
};

/// Sorts the rows of both sides into scopes. What either side does not know fits anything. Present rows of no
/// known source are compared with the worst of their namesakes; such merged rows are kept in `merged`.
std::vector<ScopeRows> split_into_scopes(const Baseline& earlier, const Baseline& present,
                                         std::deque<BaselineRow>& merged);

/// The rows of some kernels, one for each key.
struct PresentRows {
  static constexpr std::size_t k_none = SIZE_MAX;

  Baseline rows;
  std::vector<std::size_t> row_of_kernel; ///< k_none for a kernel that was left out.
};

/// Leaves out debug builds unless `with_debug`.
PresentRows present_rows(const std::vector<Kernel>& kernels, bool with_debug);

} // namespace kb
