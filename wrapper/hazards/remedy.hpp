#pragma once

#include "hazards/rule.hpp"

namespace kb::hazards {

/// What would make the kernel faster, given the unit that bounds it, to follow a colon. Empty if it does
/// nothing.
std::string remedy_for_bound(const Profile& profile);

} // namespace kb::hazards
