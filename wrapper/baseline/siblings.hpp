#pragma once

#include "baseline/pairing.hpp"

namespace kb {

/// A new instance of a template that is far worse than all of its instances in the baseline.
struct Outlier {
  const Metric* metric = nullptr;       ///< Null if the kernel is none.
  const BaselineRow* sibling = nullptr; ///< The instance with the most of that.
};

/// One for each present row.
std::vector<Outlier> find_outliers(const Rows& earlier, const Rows& present, const Pairing& pairing);

} // namespace kb
