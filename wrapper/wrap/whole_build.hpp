#pragma once

#include "budget/verdict.hpp"

namespace kb {

/// Whether a finding about the whole build is one that no single command could have reported.
bool needs_whole_build(const Finding& finding, const Verdict& verdict, const Measurements& measurements,
                       const std::optional<Baseline>& baseline);

} // namespace kb
