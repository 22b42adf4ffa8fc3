#pragma once

#include "baseline/pairing.hpp"

#include <deque>

namespace kb {

/// A kernel has a row for each of these.
struct Scope {
  std::string variant;
  std::string toolkit;
  std::string arch;

  auto operator<=>(const Scope&) const = default;
  /// "sm_90, CUDA 13.0, Release"
  std::string text() const;
};

Scope scope_of(const BaselineRow& row);

/// The present rows of one scope, each with its match.
struct ScopeMatch : Pairing {
  Scope scope;
  Rows present;
  Rows earlier;
  bool recorded = false; ///< If not, `earlier` is from the nearest scope that is, if there is any.
  std::optional<Scope> nearest;
};

/// It points into the rows of both sides.
struct BuildMatch {
  std::vector<ScopeMatch> scopes;
  std::deque<BaselineRow> merged; ///< For present rows of no known source, the worst of their namesakes.
};

/// Pairs the rows of each scope. What either side does not know of its scope fits anything. A kernel with no
/// row in its own scope borrows that of the nearest.
BuildMatch match_build(const Baseline& earlier, const Baseline& present, const PairingOptions& options);

} // namespace kb
