#pragma once

#include "budget/verdict.hpp"

namespace kb {

/// Replaces the verdict's findings with a warning for each heavy hazard of the kernels that it judged, worst
/// first, whether or not the baseline has it. Kernels whose hazards cannot be told come last.
void list_hazards(const Measurements& measurements, Verdict& verdict);

} // namespace kb
