#pragma once

#include "sass/function.hpp"

#include <bitset>

namespace kb::sass {

/// Of R0 to R254. Uniform registers and predicates are not what a kernel's register count is made of.
using RegisterSet = std::bitset<k_register_count + 1>;

/// Which registers hold a value that may still be read, through one function.
struct Liveness {
  /// For each instruction: those that it reads, writes or must leave alone, as nvdisasm -plr counts them. At
  /// a call, with those that the callee needs, if its code is there.
  std::vector<int> counts;
  int peak = 0;
  bool lower_bound =
      false;           ///< Something is called whose needs are not counted: by pointer, or from elsewhere.
  Index peak_at = 0;   ///< Of the instructions with that count, the first of those deepest in loops.
  RegisterSet at_peak; ///< The function's own. If the peak is at a call, the rest of it is the callee's.
  std::vector<RegisterSet> entering;    ///< For each block.
  std::vector<RegisterSet> overwritten; ///< For each of the function's calls.
};

/// Of the code's first function. Empty unless it and all that it calls are understood. Takes linear time.
std::optional<Liveness> find_liveness(const Code& code);

} // namespace kb::sass
