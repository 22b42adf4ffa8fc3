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

/// Finds a row's relatives among `rows`, which must outlive it.
class RelativesIndex {
public:
  explicit RelativesIndex(const Rows& rows);

  /// Null if there are none.
  std::shared_ptr<const Relatives> of(const BaselineRow& row);

private:
  struct Family {
    Rows rows;
    std::shared_ptr<const Relatives> summary; ///< Made when it is first asked for.
  };

  std::unordered_map<std::string_view, Family> m_templates;
};

/// The figure in which a new instance is far worse than all its relatives; null if there is none.
const Metric* outlying_figure(const Relatives& relatives, const BaselineRow& row);

} // namespace kb
