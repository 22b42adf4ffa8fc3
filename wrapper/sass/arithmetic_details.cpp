#include "sass/details.hpp"

#include <bit>

namespace kb::sass::details {

namespace {

/// Makes the result and the first two sources 64 bits wide.
void widen_operation(Instruction& instruction) {
  widen(instruction.results[0], 2);
  widen(instruction.sources[0], 2);
  widen(instruction.sources[1], 2);
}

void read_carry(const Encoding& bits, Instruction& instruction) {
  instruction.extended = bits.bit(74);
  if (instruction.extended) {
    instruction.sources[3] = bits.own_predicate(87);
  }
}

bool is_zero(const Operand& operand) {
  return operand.kind == Operand::Kind::immediate && operand.value == 0;
}

/// The span of predicates that the mask of P2R or R2P selects.
Operand masked_predicates(const Encoding& bits, const Operand& mask) {
  const std::uint32_t selected = mask.kind == Operand::Kind::immediate ? mask.value & 0x7f : 0x7f;
  if (selected == 0) {
    return {};
  }
  const auto first = static_cast<unsigned>(std::countr_zero(selected));
  const auto kind = bits.uniform ? Operand::Kind::uniform_predicate : Operand::Kind::predicate;
  return Encoding::group(kind, first, static_cast<unsigned>(std::bit_width(selected)) - first);
}

bool read_combination(const Encoding& bits, Instruction& instruction) {
  const std::uint32_t combination = bits.field(74, 2);
  instruction.combination = static_cast<Combination>(combination);
  return combination < 3;
}

Type integer_type(std::uint32_t log_bytes) {
  return std::array{Type::i8, Type::i16, Type::i32, Type::i64}[log_bytes];
}

Type float_type(std::uint32_t log_bytes) {
  return std::array{Type::narrow, Type::narrow, Type::f32, Type::f64}[log_bytes];
}

void read_rounding(const Encoding& bits, Instruction& instruction) {
  instruction.rounding = static_cast<Rounding>(bits.field(78, 2));
}

bool set_types(Instruction& instruction, Type from, Type to) {
  instruction.from = from;
  instruction.to = to;
  widen(instruction.sources[0], from == Type::i64 || from == Type::f64 ? 2 : 1);
  widen(instruction.results[0], to == Type::i64 || to == Type::f64 ? 2 : 1);
  return true;
}

} // namespace

bool move(const Encoding& bits, Instruction& instruction) {
  if (bits.arch >= 100 && bits.bit(80)) {
    widen_operation(instruction);
  }
  return true;
}

bool move_wide_constant(const Encoding& bits, Instruction& instruction) {
  instruction.sources[0] = Encoding::immediate(bits.field(24, 32));
  instruction.sources[1] = Encoding::immediate(bits.field(56, 32));
  return true;
}

bool select_wide_constant(const Encoding& bits, Instruction& instruction) {
  instruction.sources[1] = Encoding::immediate(bits.field(32, 32));
  return true;
}

bool special(const Encoding& bits, Instruction& instruction) {
  const std::uint32_t number = bits.field(72, 8);
  if (number == 255) {
    instruction.operation = Operation::mov;
    instruction.sources[0] = Encoding::immediate(0);
  } else {
    instruction.sources[0] = {.kind = Operand::Kind::special, .value = number};
  }
  return true;
}

bool special_pair(const Encoding& bits, Instruction& instruction) {
  widen(instruction.results[0], bits.bit(80) ? 2 : 1);
  return special(bits, instruction);
}

bool pack_predicates(const Encoding& bits, Instruction& instruction) {
  instruction.sources[2] = masked_predicates(bits, instruction.sources[1]);
  return true;
}

bool unpack_predicates(const Encoding& bits, Instruction& instruction) {
  instruction.results[0] = masked_predicates(bits, instruction.sources[1]);
  return true;
}

bool add3(const Encoding& bits, Instruction& instruction) {
  read_carry(bits, instruction);
  if (instruction.extended) {
    instruction.sources[4] = bits.own_predicate(77);
  }
  return true;
}

bool add2(const Encoding& bits, Instruction& instruction) {
  read_carry(bits, instruction);
  if (instruction.extended) {
    instruction.sources[4] = Encoding::immediate(0);
  }
  if (bits.bit(73)) {
    widen_operation(instruction);
  }
  return true;
}

bool vector_add(const Encoding& bits, Instruction& instruction) {
  if (const bool plain = bits.field(73, 8) == 0; !plain) {
    instruction.operation = Operation::other;
  }
  return true;
}

// ptxas also copies registers with IMAD, to spread the work over the pipes.
bool multiply(const Encoding& bits, Instruction& instruction) {
  instruction.is_signed = bits.bit(73);
  read_carry(bits, instruction);
  if (!bits.uniform && !instruction.extended && is_zero(instruction.sources[0])) {
    instruction.category = Category::move;
  }
  return true;
}

bool scaled_add(const Encoding& bits, Instruction& instruction) {
  instruction.shift = static_cast<std::uint8_t>(bits.field(75, 5));
  instruction.is_signed = bits.bit(73);
  read_carry(bits, instruction);
  if (bits.bit(80)) {
    instruction.operation = Operation::lea_hi;
  }
  if (!bits.bit(80) || instruction.is_signed) {
    instruction.sources[2] = Encoding::immediate(0);
  }
  return true;
}

bool funnel_shift(const Encoding& bits, Instruction& instruction) {
  instruction.operation = bits.bit(76) ? Operation::shr : Operation::shl;
  instruction.is_signed = !bits.bit(73);
  instruction.high = bits.bit(80);
  return true;
}

bool logic_details(const Encoding& bits, Instruction& instruction) {
  instruction.table = static_cast<std::uint8_t>(bits.field(72, 8));
  return true;
}

bool predicate_logic(const Encoding& bits, Instruction& instruction) {
  instruction.table = static_cast<std::uint8_t>(bits.field(72, 5) << 3 | bits.field(64, 3));
  if (bits.bit(67)) {
    instruction.sources[2] = Encoding::predicate(bits.field(68, 3), bits.bit(71), true);
  }
  return true;
}

bool permute(const Encoding& bits, Instruction& instruction) {
  if (const bool by_index = bits.field(72, 3) == 0; !by_index) {
    instruction.operation = Operation::other;
  }
  return true;
}

bool min_max(const Encoding& bits, Instruction& instruction) {
  instruction.is_signed = bits.bit(73);
  if (bits.arch >= 100 && bits.bit(74)) {
    widen_operation(instruction);
  }
  return true;
}

bool vector_min_max(const Encoding& bits, Instruction& instruction) {
  instruction.is_signed = bits.bit(72);
  if (const bool plain = bits.field(73, 4) == 0; !plain) {
    instruction.operation = Operation::other;
  }
  return true;
}

bool min_max_of_three(const Encoding& bits, Instruction& instruction) {
  instruction.is_signed = bits.bit(72);
  if (instruction.operation == Operation::add_min_max) {
    const bool is_late = bits.form() == 2 || bits.form() == 3 || bits.form() == 7;
    Operand& addend = instruction.sources[1];
    addend.negated = addend.kind != Operand::Kind::immediate && bits.bit(is_late ? 75 : 63);
  }
  return true;
}

bool bit_field(const Encoding& bits, Instruction& instruction) {
  instruction.is_signed = bits.bit(73);
  instruction.high = bits.bit(74);
  return true;
}

bool compare_integers_details(const Encoding& bits, Instruction& instruction) {
  instruction.comparison = static_cast<Comparison>(bits.field(76, 3));
  instruction.is_signed = bits.bit(73);
  instruction.extended = bits.bit(72);
  if (instruction.extended) {
    instruction.sources[3] = bits.own_predicate(68);
  }
  if (bits.arch >= 100 && bits.bit(80)) {
    widen_operation(instruction);
  }
  return read_combination(bits, instruction);
}

// Codes 1 to 6 are the ordered comparisons, and 9 to 14 the same with NaN. The rest test for NaN, or in DSETP
// pick a minimum or a maximum.
bool compare_floats(const Encoding& bits, Instruction& instruction) {
  const std::uint32_t code = bits.field(76, 3);
  instruction.comparison = code == 0 || code == 7 ? Comparison::other : static_cast<Comparison>(code);
  instruction.holds_for_numbers = code == 7;
  return read_combination(bits, instruction);
}

// HADD2.F32, with zero as one source, is how a half becomes a float.
bool half_add(const Encoding& bits, Instruction& instruction) {
  if (!bits.bit(78)) {
    return true;
  }
  if (is_zero(instruction.sources[0])) {
    std::swap(instruction.sources[0], instruction.sources[1]);
  }
  if (is_zero(instruction.sources[1])) {
    instruction.operation = Operation::convert;
    instruction.category = Category::conversion;
    set_types(instruction, Type::narrow, Type::f32);
  }
  return true;
}

// ptxas loads constants of any type as 0 * 0 + c, which is no arithmetic on halves.
bool half_fma(const Encoding& bits, Instruction& instruction) {
  if (is_zero(instruction.sources[0]) && is_zero(instruction.sources[1]) && bits.form() == 2) {
    instruction.operation = Operation::mov;
    instruction.category = Category::move;
    instruction.sources = {instruction.sources[2]};
  }
  return true;
}

// Each source is a pair, or one float for both halves.
bool float_pairs(const Encoding& bits, Instruction& instruction) {
  instruction.size = 2;
  widen(instruction.sources[0], bits.bit(82) ? 1 : 2);
  widen(instruction.sources[1], bits.bit(instruction.operation == Operation::fadd ? 85 : 88) ? 1 : 2);
  widen(instruction.sources[2], bits.bit(85) ? 1 : 2);
  return true;
}

bool math_function(const Encoding& bits, Instruction& instruction) {
  const auto function = static_cast<MathFunction>(bits.field(74, 4));
  instruction.function = function < MathFunction::other ? function : MathFunction::other;
  return true;
}

bool float_to_float(const Encoding& bits, Instruction& instruction) {
  read_rounding(bits, instruction);
  return set_types(instruction, float_type(bits.field(84, 2)), float_type(bits.field(75, 2)));
}

bool float_to_integer(const Encoding& bits, Instruction& instruction) {
  read_rounding(bits, instruction);
  instruction.is_signed = bits.bit(72);
  return set_types(instruction, float_type(bits.field(84, 2)), integer_type(bits.field(75, 2)));
}

bool integer_to_float(const Encoding& bits, Instruction& instruction) {
  instruction.is_signed = bits.bit(74);
  return set_types(instruction, integer_type(bits.field(84, 2)), float_type(bits.field(75, 2)));
}

bool pack_floats(const Encoding& bits, Instruction& instruction) {
  if (is_zero(instruction.sources[0])) {
    std::swap(instruction.sources[0], instruction.sources[1]);
  }
  const bool from_float = bits.field(73, 2) == 0;
  return set_types(instruction, from_float ? Type::f32 : Type::narrow, Type::narrow);
}

} // namespace kb::sass::details
