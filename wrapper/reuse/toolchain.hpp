#pragma once

#include "compiler/invocation.hpp"

namespace kb {

/// The programs that a compile runs, and their data. Some may not exist.
std::vector<fs::path> toolchain_files(const Invocation& invocation);

/// The first program of the command that is not the toolkit's own, GCC or clang. A launcher, a script or a
/// front such as mpicxx can read or write anything, so what it would make cannot be proved. Empty if none.
fs::path opaque_program(const Invocation& invocation);

} // namespace kb
