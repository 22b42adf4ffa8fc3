#pragma once

#include "sass/encoding.hpp"

namespace kb::sass {

/// Gives an instruction that is otherwise decoded its pipe and its schedule, and the modifiers that all of a
/// category share.
void read_scheduling(const Encoding& bits, Instruction& instruction);

} // namespace kb::sass
