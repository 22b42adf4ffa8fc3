#pragma once

#include "budget/condition.hpp"
#include "cli/options.hpp"
#include "inputs/inputs.hpp"

namespace kb {

/// What --arch says: one architecture, a list such as "sm_80,sm_90", or a range such as ">=sm_80".
class ArchitectureChoice {
public:
  /// An Error if it is none of those.
  explicit ArchitectureChoice(std::string_view text);

  bool holds(std::string_view arch) const;
  /// Those of a list that the measurements have neither a kernel nor a gap for.
  std::vector<Unmeasured> absent_from(const Measurements& measurements) const;
  /// For a range, those that this ptxas has.
  PtxTargets targets(const fs::path& ptxas) const;

private:
  std::vector<Condition> m_alternatives;
  std::vector<Arch> m_named; ///< Empty for a range.
};

/// For InputOptions::ptx_targets; empty without --arch.
std::function<PtxTargets(const fs::path& ptxas)> ptx_targets(const Options& options);

} // namespace kb
