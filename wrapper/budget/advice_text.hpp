#pragma once

#include "hazards/hazards.hpp"

namespace kb {

/// Whether the advice has a cure of its own that the kernel's author can make.
bool has_worked_cure(const Kernel& kernel, const Advice& advice);

/// That cure, else the usual one.
std::string_view cure_for(const Kernel& kernel, const hazards::Cause& cause, const Advice& advice);

/// "would save about 40% of its time, unless its strides are 1"
std::string saving_text(const Advice& advice);

} // namespace kb
