#pragma once

#include "sass/lanes.hpp"

// What each instruction makes of its inputs. Only sass/lanes.cpp uses it.

namespace kb::sass {

/// What an instruction writes.
struct Outputs {
  Value first;     ///< Its first register; of a comparison, its first predicate.
  Value second;    ///< The register after that; of a comparison, its second predicate.
  Value predicate; ///< A predicate that it writes beside a register.
};

/// An instruction with the values that it reads.
struct Step {
  const Instruction& instruction;
  const Inputs& inputs;
  Value rest;         ///< All its other inputs together: further sources, and further registers of a group.
  Value high_addend;  ///< The high half of a 64-bit source c.
  Index index = 0;    ///< Its place in the function.
  int loop_depth = 0; ///< How many loops hold it.
  int arch = 0;
};

/// The word at c[bank][offset].
Value constant_memory_value(int arch, std::uint32_t bank, std::uint32_t offset);

/// The value of an operand that is a special register.
Value special_value(Patterns& patterns, std::uint32_t number);

/// `condition ? one : other`, lane by lane.
Value select(Patterns& patterns, const Value& condition, const Value& one, const Value& other);

Outputs evaluate(Patterns& patterns, const Step& step);

} // namespace kb::sass
