#pragma once

#include "baseline/row.hpp"

#include <memory>
#include <unordered_map>

namespace kb {

/// What some instances of one template had between them.
struct Relatives {
  std::set<std::string, std::less<>>
      faults;                            ///< The causes of their hazards, and the codes of their advisories.
  PerMetric<const BaselineRow*> largest; ///< The instance with the most of each figure.
};

using RelativesByTemplate = std::unordered_map<std::string_view, std::shared_ptr<Relatives>>;

/// The name before the template arguments, and before the number of a namesake in a folder.
std::string_view template_of(const BaselineRow& row);
/// It points into the rows.
RelativesByTemplate relatives_among(const Rows& rows);

/// The figure in which a new instance is far worse than all its relatives; null if there is none.
const Metric* outlying_figure(const Relatives& relatives, const BaselineRow& row);

} // namespace kb
