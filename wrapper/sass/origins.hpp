#pragma once

#include "sass/liveness.hpp"

namespace kb::sass {

/// For each register, the instruction that made its value, seen through copies; k_none if there is none in
/// the function. Where paths bring several, it is the last in the code, a constant only if all are.
using RegisterOrigins = std::array<Index, k_register_count>;

/// On entry to each block.
std::vector<RegisterOrigins> find_origins(const Function& function, const Liveness& liveness);

/// Turns the origins before an instruction into those after it.
void step_origins(const Function& function, const Liveness& liveness, Index instruction,
                  RegisterOrigins& origins);

} // namespace kb::sass
