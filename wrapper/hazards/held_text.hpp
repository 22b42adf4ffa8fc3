#pragma once

#include "sass/held.hpp"

namespace kb {

/// What a group of live registers holds, as a clause to follow their count and line: "loaded before the loop
/// at 17 and kept through it", or "addresses". A loop in another file than the group's is given with that
/// file's name.
std::string describe_held(const sass::Held& held);

} // namespace kb
