#pragma once

#include "budget/verdict.hpp"

namespace kb {

/// Whether it is the note with a hazard's cure.
bool is_cure(std::string_view note);

/// Holds a kernel to the rules' `forbid` and `require`. A provisional kernel's callees are not all there, so
/// its device link answers for it.
std::vector<Finding> check_stances(const Kernel& kernel, const Policy& policy);

/// A finding at the place of a hazard, with what it is and its cure. `predicate` is like "has bank
/// conflicts".
Finding hazard_finding(const Kernel& kernel, const hazards::Cause& cause, std::string_view predicate);

/// What the model expects, and what that rests on.
std::string slowdown_note(const hazards::Slowdown& slowdown, bool is_doubtful);

} // namespace kb
