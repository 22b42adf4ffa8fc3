#pragma once

#include "budget/verdict.hpp"

namespace kb {

/// Replaces the verdict's findings with a warning for each hazard that is worth curing, whether or not the
/// baseline has it. They come construct by construct, the largest saving first; then those that rest on a
/// guess; then the kernels whose hazards cannot be told.
void list_hazards(const Measurements& measurements, Verdict& verdict);

/// Whether it is a hazard that the budget does not allow, and whose cure would save enough to be listed.
bool is_worth_listing(const HazardSite& site, const Policy& policy);

} // namespace kb
