#include "sass/details.hpp"

namespace kb::sass::details {

namespace {

/// Bits 34-81 are a signed count of words from the next instruction; from sm_90 on, bits 16-23 are eight more
/// at its low end.
void read_target(const Encoding& bits, Instruction& instruction) {
  std::int64_t words = static_cast<std::int64_t>(bits.high << 46 | bits.low >> 34 << 16) >> 16;
  if (bits.arch >= 90) {
    words = words * 256 + bits.field(16, 8);
  }
  instruction.target = static_cast<std::int64_t>(bits.offset + k_instruction_size) + words * 4;
  instruction.has_target = true;
}

} // namespace

bool leave(const Encoding& /*bits*/, Instruction& instruction) {
  const Operand& condition = instruction.sources[0];
  const bool has_condition = condition.kind != Operand::Kind::none && condition != Encoding::immediate(1);
  instruction.conditional = instruction.guarded() || has_condition;
  return true;
}

bool call(const Encoding& bits, Instruction& instruction) {
  read_target(bits, instruction);
  return leave(bits, instruction);
}

bool branch(const Encoding& bits, Instruction& instruction) {
  read_target(bits, instruction);
  leave(bits, instruction);
  const bool has_uniform_condition = bits.form() == 2;
  const bool tests_divergence = bits.bit(33); // BRA.DIV and BRA.CONV
  if (has_uniform_condition) {
    instruction.sources[1] = Encoding::predicate(bits.field(24, 3), bits.bit(27), true);
  } else if (bits.bit(91)) {
    instruction.sources[1] = bits.uniform_register(24);
  }
  instruction.conditional |= has_uniform_condition || tests_divergence;
  return true;
}

bool block_barrier(const Encoding& bits, Instruction& instruction) {
  if (const bool reduces = bits.field(77, 2) == 2; reduces) {
    instruction.sources[1] = bits.own_predicate(87);
  }
  return true;
}

bool shuffle(const Encoding& bits, Instruction& instruction) {
  instruction.shuffle = static_cast<Shuffle>(bits.field(58, 2));
  if (instruction.sources[1].kind == Operand::Kind::none) {
    instruction.sources[1] = Encoding::immediate(bits.field(53, 5));
  }
  if (instruction.sources[2].kind == Operand::Kind::none) {
    instruction.sources[2] = Encoding::immediate(bits.field(40, 13));
  }
  return true;
}

bool vote(const Encoding& bits, Instruction& instruction) {
  instruction.high = bits.field(72, 2) == 0;
  return true;
}

// The scopes are the block, the multiprocessor, the GPU, the system, and then clusters.
bool fence(const Encoding& bits, Instruction& instruction) {
  instruction.spans_blocks = bits.field(76, 3) >= 2;
  return true;
}

bool await_copies(const Encoding& bits, Instruction& instruction) {
  instruction.shift = static_cast<std::uint8_t>(bits.field(38, 6));
  return true;
}

// CUDA 12.0 names the lanes by a mask, in place of a predicate.
bool elect(const Encoding& bits, Instruction& instruction) {
  if (bits.bit(91)) {
    instruction.sources[0] = bits.uniform_register(24);
  }
  return true;
}

bool match(const Encoding& bits, Instruction& instruction) {
  widen(instruction.sources[0], bits.bit(73) ? 2 : 1);
  return true;
}

} // namespace kb::sass::details
