#pragma once

#include "budget/verdict.hpp"

// One message for each kernel or template, for the formats that people read. Those for programs keep every
// finding.

namespace kb {

/// In the list of all hazards, what comes before those that rest on a guess.
constexpr std::string_view k_guesses_heading = "These rest on a guess at the launch. A profile, or a rule "
                                               "with block_size, grid_size and arguments, would tell:";

/// What the gate has against a kernel or a template: in all instances and architectures, against both the
/// budget and the baseline. What could not be measured or compared has a message of its own.
struct FoldedFinding {
  Finding shown;                 ///< The worst, with what the others say of the same kernel and build.
  std::vector<std::string> rest; ///< Notes that count and name the others.
};

/// All that was found in one kernel or one template. It has one next step.
struct FindingGroup {
  std::vector<FoldedFinding> messages;
  std::vector<const Finding*> findings; ///< Worst first.
};

/// Groups and their messages come in the order of their first findings. If `verbose`, each finding keeps a
/// message of its own.
std::vector<FindingGroup> fold_findings(const std::vector<const Finding*>& findings, bool verbose);

/// The messages of all the groups, for a format that shows only the first few.
std::vector<const FoldedFinding*> messages_worst_first(const std::vector<FindingGroup>& groups);

/// Whether the kernel is an instance of a library's template, or of one that takes a lambda. Such instances
/// in different sources have little in common.
bool runs_code_of_its_source(const Kernel& kernel);

} // namespace kb
