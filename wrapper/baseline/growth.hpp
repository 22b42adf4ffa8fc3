#pragma once

#include "baseline/policy.hpp"
#include "baseline/row.hpp"

namespace kb {

/// One metric that differs between two rows.
struct Change {
  const Metric* metric = nullptr;
  Reading before;
  Reading after;

  bool is_growth() const { return after.value > before.value; }
  /// "registers 40 -> 48"
  std::string text() const;
};

/// The differences that are certain: a figure that is unknown on either side, or whose bound leaves the
/// direction open, is none. Provisional figures are never compared with final ones.
std::vector<Change> changes_between(const BaselineRow& before, const BaselineRow& after,
                                    const BaselinePolicy& policy);

/// The figures that grew by more than their tolerance, if they have one.
std::vector<Change> untolerated_growth(const BaselineRow& before, const BaselineRow& after,
                                       const BaselinePolicy& policy);

/// Those of them that `policy` fails. `demand` is the kernel's as it is now.
std::vector<Change> regressions(const BaselineRow& before, const BaselineRow& after,
                                const BaselinePolicy& policy, const std::optional<Demand>& demand = {});

} // namespace kb
