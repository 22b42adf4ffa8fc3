#pragma once

#include "report/view.hpp"

#include <span>

namespace kb {

/// What a reader can do about some findings.
struct NextStep {
  enum class Purpose : std::uint8_t { understand, allow };

  Purpose purpose = Purpose::understand;
  std::string words;   ///< "see", or "if this is intended, run". The command completes them.
  std::string command; ///< Quoted for a shell. Empty if the words are all: an edit to the budget.
};

/// The steps for findings about one kernel or one template, given worst first: how to see the cause of the
/// worst, and how to let them all pass. Either may be missing.
std::vector<NextStep> next_steps(std::span<const Finding* const> findings, const Context& context);
std::vector<NextStep> next_steps(const Finding& finding, const Context& context);

/// The command that accepts one finding; empty if the baseline cannot.
std::string accept_command(const Finding& finding, const Context& context);

} // namespace kb
