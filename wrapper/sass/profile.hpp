#pragma once

#include "sass/liveness.hpp"

// A function's code summed up by source line and by kind of instruction.

namespace kb::sass {

struct LineLiveness {
  Location line;
  int live = 0; ///< The most at any instruction of the line.
};

/// For each of the user's lines that has code, sorted by file and line.
std::vector<LineLiveness> live_by_line(const Function& function, const Liveness& liveness);

/// Counts of instructions, by Category.
struct Mix {
  std::array<int, k_category_count> in_loops{};
  std::array<int, k_category_count> outside_loops{};
};

/// Of the function's own code, without NOPs and what cannot be reached.
Mix find_mix(const Function& function);

} // namespace kb::sass
