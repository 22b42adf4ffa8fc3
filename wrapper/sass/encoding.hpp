#pragma once

#include "sass/instruction.hpp"

// From sm_70 on an instruction is 128 bits: nine of opcode, three that give the form of its operands, four of
// guard, then fields at mostly regular places. NVIDIA documents none of this. The places are those that
// Mesa's NAK compiler writes, or that nvdisasm shows for the kernels in tests/corpus.

namespace kb::sass {

/// The bits of one instruction, with what is needed to read them.
struct Encoding {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::uint64_t offset = 0; ///< In its section.
  int arch = 0;
  bool uniform = false; ///< It is of the uniform datapath, and so are its registers and predicates.
  bool reads_floats = false;

  /// Up to 32 bits.
  std::uint32_t field(unsigned first, unsigned width) const {
    const std::uint64_t from_low = first < 64 ? low >> first : 0;
    const std::uint64_t from_high = first >= 64 ? high >> (first - 64) : high << 1 << (63 - first);
    return static_cast<std::uint32_t>((from_low | from_high) & ((std::uint64_t{1} << width) - 1));
  }

  std::int32_t signed_field(unsigned first, unsigned width) const {
    return static_cast<std::int32_t>(field(first, width) << (32 - width)) >> (32 - width);
  }

  bool bit(unsigned place) const { return field(place, 1) != 0; }
  std::uint32_t code() const { return field(0, 12); }
  std::uint32_t form() const { return field(9, 3); }

  static Operand immediate(std::uint32_t value) { return {.kind = Operand::Kind::immediate, .value = value}; }

  Operand lane_register(unsigned first, unsigned count = 1) const {
    const std::uint32_t number = field(first, 8);
    return number == 255 ? immediate(0) : group(Operand::Kind::reg, number, count);
  }

  Operand uniform_register(unsigned first, unsigned count = 1) const {
    const unsigned width = arch >= 100 ? 8 : 6;
    const std::uint32_t number = field(first, width);
    return number == (1U << width) - 1 ? immediate(0) : group(Operand::Kind::uniform_reg, number, count);
  }

  Operand own_register(unsigned first, unsigned count = 1) const {
    return uniform ? uniform_register(first, count) : lane_register(first, count);
  }

  static Operand predicate(std::uint32_t number, bool negated, bool is_uniform) {
    if (number == 7) {
      return immediate(negated ? 0 : 1);
    }
    const auto kind = is_uniform ? Operand::Kind::uniform_predicate : Operand::Kind::predicate;
    return {.kind = kind, .negated = negated, .value = number};
  }

  /// Three bits of number, then one that negates it.
  Operand own_predicate(unsigned first) const { return predicate(field(first, 3), bit(first + 3), uniform); }

  static Operand group(Operand::Kind kind, std::uint32_t first, unsigned count) {
    return {.kind = kind, .count = static_cast<std::uint8_t>(count), .value = first};
  }
};

/// For a result or a part of an address, where RZ and PT stand for nothing.
inline Operand unless_zero(const Operand& operand) {
  return operand.kind == Operand::Kind::immediate ? Operand() : operand;
}

/// Makes a register the first of `count`.
inline void widen(Operand& operand, unsigned count) {
  if (operand.kind == Operand::Kind::reg || operand.kind == Operand::Kind::uniform_reg ||
      operand.kind == Operand::Kind::constant) {
    operand.count = static_cast<std::uint8_t>(count);
  }
}

} // namespace kb::sass
