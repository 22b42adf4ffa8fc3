#pragma once

#include "hazards/rule.hpp"

namespace kb::hazards {

/// The weight of each rule's tally in a kernel of that total cost; zero for what is absent or negligible.
/// The hazards' weights add up to less than 100.
std::vector<int> weigh(const Cost& total, std::span<const Tally> tallies);

} // namespace kb::hazards
