#pragma once

#include "model/kernel.hpp"

namespace kb {

/// Joins a device link's kernels (`linked`) with what their compiles measured. A link knows the registers,
/// the stack, the shared memory and who calls whom; only the compiles know the sources and the spills. Each
/// linked kernel takes those from the provisional entries of its symbol, which it replaces. Settling twice
/// changes nothing.
void settle(Measurements& measurements);

/// nvlink counts the system's 1,024 bytes of shared memory on sm_90 alone (12.4 to 13.2).
void remove_shared_reserve(Kernel& linked);

} // namespace kb
