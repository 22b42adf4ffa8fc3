#pragma once

#include "labels/labels.hpp"
#include "model/metric.hpp"

namespace kb {

/// In a row, a variant that stands for any. An unknown source, toolkit or architecture is empty.
constexpr std::string_view k_any_variant = "*";

struct BaselineRow {
  std::string source;
  std::string name; ///< The kernel's identity.
  std::string variant;
  std::string toolkit;
  std::string arch;
  bool is_function = false;
  bool provisional = false;
  PerMetric<Reading> figures;
  HazardTexts hazards;
  std::string tiles;       ///< "32,64": the lengths of a Triton kernel's tl.arange calls.
  std::string later_facts; ///< " key=value" for each fact that only a later version of this tool knows.
};

using Baseline = std::vector<BaselineRow>;

/// The row that would record `kernel`, with every figure that does not depend on a launch.
BaselineRow row_of(const Kernel& kernel);
/// The same without its texts, which is enough to compare figures.
BaselineRow keyless_row_of(const Kernel& kernel);
/// The figures of that row.
PerMetric<Reading> figures_of(const Kernel& kernel);
/// Whether two rows are for one kernel in one build.
bool same_key(const BaselineRow& a, const BaselineRow& b);
/// Whether two rows say the same of their kernels.
bool same_facts(const BaselineRow& a, const BaselineRow& b);
/// The order of the file.
bool row_less(const BaselineRow& a, const BaselineRow& b);
/// Raises each figure of `kept` to that of `other`, and keeps the hazards of both. Final figures win over
/// provisional ones.
void take_worst(BaselineRow& kept, const BaselineRow& other);
/// They point into `rows`.
Labels labels_of(const Baseline& rows);
/// Sorts the rows and merges those with one key.
void normalise(Baseline& rows);

} // namespace kb
