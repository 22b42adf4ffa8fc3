#pragma once

#include "explain/study.hpp"

namespace kb {

/// The calls that the user's functions make into the compiler's own routines, in the order of the code.
std::vector<RoutineUse> find_routine_uses(const sass::Code& code);

} // namespace kb
