#pragma once

#include "hazards/hazards.hpp"
#include "model/kernel.hpp"

// Advice in Triton's terms. Its users have no threads, intrinsics or launch bounds to change.

namespace kb {

constexpr std::string_view k_triton_register_cure = "use a smaller block or tile, or a higher num_warps";
constexpr std::string_view k_triton_shared_cure = "use a smaller tile, or a lower num_stages";

/// The cause's cure, in the language that the kernel is written in.
std::string_view cure_for(const Kernel& kernel, const hazards::Cause& cause);

} // namespace kb
