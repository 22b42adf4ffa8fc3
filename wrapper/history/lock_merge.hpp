#pragma once

#include "baseline/row.hpp"

namespace kb {

struct MergedLock {
  std::string text;
  std::vector<std::string> disputed; ///< The labels of the rows that are between conflict markers.
};

/// Merges three ways, row by row. A row is in dispute only if both sides changed it, and differently.
MergedLock merge_locks(Baseline base, Baseline ours, Baseline theirs);

} // namespace kb
