#pragma once

#include "budget/verdict.hpp"

// How the findings about a Triton kernel differ from those about any other.

namespace kb {

/// Says which specialisation is meant, and what to change in Python. Other kernels' findings stay as they
/// are.
void add_triton_notes(const Kernel& kernel, std::vector<Finding>& findings);

/// A candidate that does not run breaks no limit. But it may have lost because it got worse, leaving the win
/// to a slower one, so the first change for the worse is kept as a warning.
std::vector<Finding> warnings_for_loser(std::vector<Finding> findings);

} // namespace kb
