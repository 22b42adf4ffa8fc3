#pragma once

#include "wrap/listener.hpp"

namespace kb {

/// Gives source lines to the kernels of `record` that fail `verdict` and have none. It compiles their sources
/// once more with -lineinfo, in a temporary folder, and takes the lines only where the code is the same. It
/// says so through `relay`. True if the record gained any; whatever goes wrong only costs the lines.
bool add_lines(Record& record, const Verdict& verdict, const Relay& relay);

} // namespace kb
