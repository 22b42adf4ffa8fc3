#pragma once

#include "baseline/usage.hpp"
#include "labels/labels.hpp"
#include "model/metric.hpp"

#include <set>

namespace kb {

/// In a row, a variant that stands for any. An unknown source, toolkit or architecture is empty.
constexpr std::string_view k_any_variant = "*";

/// Something that a kernel's code does not show. A row that has it says that the user has accepted that.
enum class BlindSpot : std::uint8_t { no_code, unknown_code, pointer_call, unlinked, shared_row };

/// As the lock file spells them.
constexpr std::array<std::string_view, 5> k_blind_spot_names{"no_code", "unknown_code", "pointer_call",
                                                             "unlinked", "shared_row"};

struct BaselineRow {
  std::string source;
  std::string name; ///< The kernel's identity.
  std::string variant;
  std::string toolkit;
  std::string arch;
  bool is_function = false;
  bool provisional = false;
  PerMetric<Reading> figures;
  Figure launch_bound;
  Figure tensor_memory; ///< In columns, if Triton says that it has any.
  HazardTexts hazards;
  std::optional<std::set<std::string>> advisories; ///< Their codes; empty if unknown.
  std::set<BlindSpot> blind_spots;
  std::string tiles;  ///< "32,64": the lengths of a Triton kernel's tl.arange calls.
  std::string digest; ///< Of the machine code, where a number that can shift is part of the name.
  std::optional<Usage> usage;
  std::string whole_digest; ///< Of all that the kernel runs; empty if that is unknown. It is not stored.
  std::string parameters;   ///< As in CodeFacts; it is not stored.
  std::string later_facts;  ///< " key=value" for each fact that only a later version of this tool knows.

  /// The figure as the whole number that it is.
  Figure figure(MetricId id) const { return figures[id].value; }
};

using Baseline = std::vector<BaselineRow>;
using Rows = std::vector<const BaselineRow*>;

/// Why not all of the kernel's hazards are known; empty if they are.
std::optional<BlindSpot> blind_spot_in_code(const Kernel& kernel);
/// The row that would record `kernel`, with every figure that does not depend on a launch.
BaselineRow row_of(const Kernel& kernel);
/// A kernel that the row would record, so that a lock file can be judged like a build.
Kernel kernel_of(const BaselineRow& row);
/// A lambda, or a member of a group of Triton kernels or of namesakes in a folder.
bool is_numbered(const BaselineRow& row);
/// Whether two rows are for one kernel in one build.
bool same_key(const BaselineRow& a, const BaselineRow& b);
/// Null if `sorted` has none.
const BaselineRow* row_with_key(const Baseline& sorted, const BaselineRow& key);
/// Whether two rows say the same of their kernels' code.
bool same_facts(const BaselineRow& a, const BaselineRow& b);
/// The order of the file.
bool row_less(const BaselineRow& a, const BaselineRow& b);
/// Raises each figure of `kept` to that of `other`, and keeps the hazards and advisories of both. Final
/// figures win over provisional ones.
void take_worst(BaselineRow& kept, const BaselineRow& other);
/// They point into `rows`.
Labels labels_of(const Baseline& rows);
/// Sorts the rows and merges those with one key.
void normalise(Baseline& rows);

} // namespace kb
