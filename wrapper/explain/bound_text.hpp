#pragma once

#include "hazards/time_split.hpp"

namespace kb {

/// Sentences on what bounds a kernel, and at which launch.
std::string bound_text(const hazards::TimeSplit& time);

} // namespace kb
