#include "sass/details.hpp"

#include <algorithm>

// A warp shares each matrix, so the shape and the types say how many registers of each lane hold it.

namespace kb::sass::details {

namespace {

bool set_fragments(Instruction& instruction, unsigned left, unsigned right, unsigned sum) {
  widen(instruction.sources[0], left);
  widen(instruction.sources[1], right);
  widen(instruction.sources[2], sum);
  widen(instruction.results[0], sum);
  instruction.size = static_cast<float>(left) / 4;
  return true;
}

/// A uniform predicate, numbered backwards, says whether the product is added to the sum or replaces it.
bool set_group_fragments(const Encoding& bits, Instruction& instruction, unsigned columns, unsigned sum) {
  instruction.sources[3] = Encoding::predicate(7 - bits.field(87, 3), bits.bit(90), true);
  set_fragments(instruction, 4, 4, sum);
  instruction.size = static_cast<float>(columns) / 8;
  return true;
}

} // namespace

bool half_mma(const Encoding& bits, Instruction& instruction) {
  const bool is_tf32 = bits.bit(83);
  const unsigned sum = bits.bit(76) ? 4 : 2;
  if (const bool sparse = bits.bit(73); sparse) {
    const unsigned factor = bits.bit(is_tf32 ? 75 : 78) ? 4 : 2;
    instruction.sources[3] = bits.lane_register(40);
    return set_fragments(instruction, factor, factor, sum);
  }
  const bool deep = is_tf32 ? !bits.bit(78) : bits.bit(75);
  return set_fragments(instruction, deep ? 4 : 2, deep ? 2 : 1, sum);
}

bool integer_mma(const Encoding& bits, Instruction& instruction) {
  const bool sparse = bits.bit(72);
  const std::uint32_t shape = bits.field(85, 2) << 1 | bits.field(75, 1);
  const unsigned depth = std::array{16U, 0U, 32U, 0U, 16U, 32U, 64U, 0U}[shape];
  const unsigned element_bits = bits.bit(83) ? 4 : 8;
  const unsigned right = depth * element_bits / 128;
  const unsigned halves = bits.bit(86) ? 2 : 1; // Of eight rows each.
  return !sparse && right != 0 && set_fragments(instruction, halves * right, right, halves * 2);
}

bool double_mma(const Encoding& bits, Instruction& instruction) {
  const std::uint32_t shape = bits.field(76, 2); // 8x8x4, then 16x8 by 4, 8 and 16.
  set_fragments(instruction, 2U << shape, std::max(1U << shape, 2U), shape == 0 ? 4 : 8);
  // It has eight or more multiply-adds for each lane, at twice the rate of the plain ones.
  instruction.size = static_cast<float>(4U << shape);
  return true;
}

bool quarter_mma(const Encoding& bits, Instruction& instruction) {
  const bool is_16x8x32 = bits.field(74, 3) == 3;
  const bool sparse = bits.bit(80);
  return is_16x8x32 && !sparse && set_fragments(instruction, 4, 2, bits.bit(77) ? 4 : 2);
}

// Two more registers hold the scales of the blocks, and a uniform one picks among them.
bool scaled_mma(const Encoding& bits, Instruction& instruction) {
  instruction.sources[3] = bits.lane_register(40);
  instruction.sources[4] = bits.lane_register(52);
  if (const std::uint32_t picker = bits.field(73, 5) << 3 | bits.field(60, 3); picker != 255) {
    instruction.sources[5] = Encoding::group(Operand::Kind::uniform_reg, picker, 1);
  }
  const bool sparse = bits.bit(80);
  return !sparse && set_fragments(instruction, 4, 2, 4);
}

bool float_group_mma(const Encoding& bits, Instruction& instruction) {
  const bool sparse = bits.bit(73);
  const unsigned columns = (bits.field(53, 5) + 1) * 8;
  return !sparse && set_group_fragments(bits, instruction, columns, bits.bit(75) ? columns / 2 : columns / 4);
}

// The widths are 8, 16, 24 and 32, then multiples of 16. Each has three codes, of which the first is dense.
bool integer_group_mma(const Encoding& bits, Instruction& instruction) {
  const std::uint32_t shape = bits.field(53, 6);
  const unsigned step = shape / 3;
  const unsigned columns = step < 4 ? (step + 1) * 8 : (step - 1) * 16;
  return shape % 3 == 0 && set_group_fragments(bits, instruction, columns, columns / 2);
}

// The matrices are in shared or tensor memory, and uniform registers describe them.
bool tensor_memory_mma(const Encoding& bits, Instruction& instruction) {
  instruction.category = Category::tensor;
  instruction.size = 0;
  instruction.sources[3] = bits.uniform_register(40, 2);
  instruction.sources[4] = bits.own_predicate(87);
  const std::uint32_t type = bits.field(72, 2);
  if (type == 3) {
    instruction.mnemonic = "UTCQMMA";
  }
  const bool has_mask_or_scale = bits.field(48, 8) != 0xff;
  return (type == 0 || type == 3) && !has_mask_or_scale;
}

bool tensor_memory_move(const Encoding& bits, Instruction& instruction) {
  const bool for_half_the_lanes = bits.bit(87);
  const unsigned each = for_half_the_lanes ? 1 : std::array{2U, 4U, 1U, 1U}[bits.field(81, 2)];
  const unsigned count = each << bits.field(83, 3);
  widen(instruction.results[0], count);
  widen(instruction.sources[0], count);
  return count <= 128;
}

} // namespace kb::sass::details
