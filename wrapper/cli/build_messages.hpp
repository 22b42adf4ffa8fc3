#pragma once

#include "wrap/listener.hpp"

namespace kb {

/// Prints what a step of the build has to say on standard error, as a compiler would.
Listener build_messages();

} // namespace kb
