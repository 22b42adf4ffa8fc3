#pragma once

#include "model/kernel.hpp"

// A Triton kernel's name and source say nothing of the machine, the cache's hashes or the kernel's body.

namespace kb {

/// "scale<warps=4, stages=3>(*fp32:16, i32)". `kernel` must have its TritonFacts. Those that end up with one
/// name are then numbered; see groups.hpp.
std::string triton_name(const Kernel& kernel, Figure max_registers, std::string_view parameters);

/// The Python file that defines it; "<site-packages>/..." in an installed package, and "<torch.compile>" for
/// generated code. Empty if the cubin has no lines.
std::string triton_source(const Kernel& kernel);

} // namespace kb
