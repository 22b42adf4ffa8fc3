#pragma once

#include "model/kernel.hpp"

namespace kb {

/// Why Triton would refuse to launch the kernel, as a clause; empty if it would not, or if that is unknown.
std::string triton_launch_failure(const Kernel& kernel);

} // namespace kb
