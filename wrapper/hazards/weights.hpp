#pragma once

#include "hazards/rule.hpp"

namespace kb::hazards {

/// What is left of a kernel's cost once hazards are cured.
Cost without(const Cost& total, const Cost& savings);

/// The weight of each rule's tally in a kernel of that total cost; zero for what is absent or negligible.
/// The hazards' weights add up to less than 100.
std::vector<int> weigh(const Cost& total, std::span<const Tally> tallies);

} // namespace kb::hazards
