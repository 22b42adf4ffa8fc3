#pragma once

#include "timing/profile.hpp"

// The maths library's precise routines are inlined and have no names in the code. Each is known by a constant
// that it uses once. The constants are those of CUDA 12.0, 12.9, 13.0 and 13.2.

namespace kb::hazards {

struct Routine {
  std::string_view name;   ///< "sinf, cosf or tanf"
  double instructions = 0; ///< How many more than its fast form it runs on its usual path.
  double special = 0;      ///< How many of those run on the special function unit.
};

/// The routine whose mark the instruction is, or null.
const Routine* routine_marked_by(const timing::Site& site);

/// Whether the instruction makes the first, rough reciprocal for a 32-bit division by a run-time number.
bool is_integer_reciprocal(const timing::Profile& profile, const timing::Site& site);

} // namespace kb::hazards
