#pragma once

#include "compiler/invocation.hpp"

namespace kb {

/// For a command that did not write the outputs that we expected: the files with device code that it did
/// write, at or after the time `started`. The compiler's own list of its steps says where to look.
std::vector<Output> find_real_outputs(const Invocation& invocation, std::int64_t started);

} // namespace kb
