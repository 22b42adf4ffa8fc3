#include "sass/details.hpp"

// A warp shares each matrix, so the shape and the types say how many registers of each lane hold it.

namespace kb::sass::details {

namespace {

bool set_fragments(Instruction& instruction, unsigned left, unsigned right, unsigned sum) {
  widen(instruction.sources[0], left);
  widen(instruction.sources[1], right);
  widen(instruction.sources[2], sum);
  widen(instruction.results[0], sum);
  return true;
}

/// A uniform predicate, numbered backwards, says whether the product is added to the sum or replaces it.
bool set_group_fragments(const Encoding& bits, Instruction& instruction, unsigned sum) {
  instruction.sources[3] = Encoding::predicate(7 - bits.field(87, 3), bits.bit(90), true);
  return set_fragments(instruction, 4, 4, sum);
}

} // namespace

bool half_mma(const Encoding& bits, Instruction& instruction) {
  const bool sparse = bits.bit(73);
  const bool is_tf32 = bits.bit(83);
  const bool deep = is_tf32 ? !bits.bit(78) : bits.bit(75);
  return !sparse && set_fragments(instruction, deep ? 4 : 2, deep ? 2 : 1, bits.bit(76) ? 4 : 2);
}

bool integer_mma(const Encoding& bits, Instruction& instruction) {
  const bool sparse = bits.bit(72);
  const bool has_nibbles = bits.field(83, 3) != 0;
  const unsigned rows = bits.bit(86) ? 2 : 1;
  const unsigned depth = bits.bit(75) ? 2 : 1;
  return !sparse && !has_nibbles && set_fragments(instruction, rows * depth, depth, rows * 2);
}

bool double_mma(const Encoding& bits, Instruction& instruction) {
  const std::uint32_t shape = bits.field(76, 2); // 8x8x4, then 16x8 by 4, 8 and 16.
  return shape == 0 ? set_fragments(instruction, 2, 2, 4)
                    : set_fragments(instruction, 2U << shape, 1U << shape, 8);
}

bool quarter_mma(const Encoding& bits, Instruction& instruction) {
  const bool is_dense_16x8x32_to_float = bits.field(72, 6) == 0x2c;
  return is_dense_16x8x32_to_float && set_fragments(instruction, 4, 2, 4);
}

bool float_group_mma(const Encoding& bits, Instruction& instruction) {
  const bool sparse = bits.bit(73);
  const unsigned columns = (bits.field(53, 5) + 1) * 8;
  return !sparse && set_group_fragments(bits, instruction, bits.bit(75) ? columns / 2 : columns / 4);
}

// The widths are 8, 16, 24 and 32, then multiples of 16. Each has three codes, of which the first is dense.
bool integer_group_mma(const Encoding& bits, Instruction& instruction) {
  const std::uint32_t shape = bits.field(53, 6);
  const unsigned step = shape / 3;
  const unsigned columns = step < 4 ? (step + 1) * 8 : (step - 1) * 16;
  return shape % 3 == 0 && set_group_fragments(bits, instruction, columns / 2);
}

} // namespace kb::sass::details
