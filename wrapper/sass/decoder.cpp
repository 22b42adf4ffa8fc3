#include "sass/decoder.hpp"

#include "sass/scheduling.hpp"

#include <algorithm>
#include <cstring>

namespace kb::sass {

namespace {

bool has_instruction(std::string_view code, std::uint64_t offset) {
  return offset <= code.size() && code.size() - offset >= k_instruction_size;
}

std::uint64_t word_at(std::string_view code, std::uint64_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, code.data() + offset, sizeof word);
  return word;
}

// One source has bits 32-63 to itself, and may be of any kind; the other is a register at bit 64.
//   form    1         2          3         4          5         6        7
//   second  register  at 64      at 64     immediate  constant  uniform  at 64
//   third   at 64     immediate  constant  at 64      at 64     at 64    uniform
Operand flexible_source(const Encoding& bits, const Slot& slot) {
  Operand operand;
  switch (bits.form()) {
  case 2:
  case 4:
    return Encoding::immediate(bits.field(32, 32));
  case 3:
  case 5:
    operand = Encoding::group(Operand::Kind::constant, bits.field(38, 16), slot.count);
    operand.bank = static_cast<std::uint8_t>(bits.field(54, 5));
    break;
  case 6:
  case 7:
    operand = bits.uniform_register(32, slot.count);
    break;
  default:
    operand = bits.own_register(32, slot.count);
  }
  operand.negated = slot.negatable && bits.bit(63);
  operand.float_negated = bits.reads_floats && bits.bit(63);
  operand.float_absolute = bits.reads_floats && bits.bit(62);
  return operand;
}

Operand register_source(const Encoding& bits, const Slot& slot, unsigned first, unsigned sign) {
  Operand operand = bits.own_register(first, slot.count);
  operand.negated = slot.negatable && bits.bit(sign);
  operand.float_negated = bits.reads_floats && bits.bit(sign);
  operand.float_absolute = bits.reads_floats && bits.bit(sign ^ 1);
  return operand;
}

Operand read_source(const Encoding& bits, const Slot& slot) {
  const bool third_is_flexible = bits.form() == 2 || bits.form() == 3 || bits.form() == 7;
  switch (slot.field) {
  case Slot::Field::own_register:
    return register_source(bits, slot, slot.first, 72);
  case Slot::Field::uniform_register:
    return bits.uniform_register(slot.first, slot.count);
  case Slot::Field::own_predicate:
    return bits.own_predicate(slot.first);
  case Slot::Field::second:
    return third_is_flexible ? register_source(bits, slot, 64, 75) : flexible_source(bits, slot);
  case Slot::Field::third:
    return third_is_flexible ? flexible_source(bits, slot) : register_source(bits, slot, 64, 75);
  case Slot::Field::late_second:
    return flexible_source(bits, slot);
  case Slot::Field::zero:
    return Encoding::immediate(0);
  default:
    return {};
  }
}

Operand read_result(const Encoding& bits, const Slot& slot) {
  switch (slot.field) {
  case Slot::Field::own_register:
    return unless_zero(bits.own_register(slot.first, slot.count));
  case Slot::Field::uniform_register:
    return unless_zero(bits.uniform_register(slot.first, slot.count));
  case Slot::Field::own_predicate:
    return unless_zero(Encoding::predicate(bits.field(slot.first, 3), false, bits.uniform));
  case Slot::Field::uniform_predicate:
    return unless_zero(Encoding::predicate(bits.field(slot.first, 3), false, true));
  default:
    return {};
  }
}

/// Analyses index arrays by register, so a group that runs off the end must not reach them.
bool registers_exist(const Instruction& instruction) {
  bool exist = true;
  const auto check = [&](const Operand& operand) {
    const bool is_register = operand.kind == Operand::Kind::reg || operand.kind == Operand::Kind::uniform_reg;
    exist &= !is_register || operand.value + operand.count <= k_register_count;
  };
  std::ranges::for_each(instruction.results, check);
  for_each_input(instruction, check);
  return exist;
}

} // namespace

bool can_decode(int arch) {
  return OpcodeTable(arch).known();
}

const Opcode* Decoder::peek(std::string_view code, std::uint64_t offset) const {
  return has_instruction(code, offset) ? m_table.find(static_cast<std::uint32_t>(word_at(code, offset)))
                                       : nullptr;
}

bool Decoder::may_jump(std::string_view code, std::uint64_t offset) {
  return has_instruction(code, offset) && (word_at(code, offset) & 0x1e0) == 0x140;
}

Instruction Decoder::decode(std::string_view code, std::uint64_t offset) const {
  Instruction instruction;
  const Opcode* row = peek(code, offset);
  if (row == nullptr) {
    return instruction;
  }
  const Encoding bits{word_at(code, offset),
                      word_at(code, offset + 8),
                      offset,
                      m_arch,
                      row->category == Category::uniform,
                      row->category == Category::fp32 || row->category == Category::fp64 ||
                          row->category == Category::transcendental};
  instruction.mnemonic = row->mnemonic;
  instruction.operation = row->operation;
  instruction.category = row->category;
  if (const bool always = bits.field(12, 4) == 7; !always) {
    instruction.guard = bits.own_predicate(12);
  }
  for (std::size_t index = 0; index < row->results.size(); ++index) {
    instruction.results[index] = read_result(bits, row->results[index]);
  }
  for (std::size_t index = 0; index < row->sources.size(); ++index) {
    instruction.sources[index] = read_source(bits, row->sources[index]);
  }
  if ((row->details != nullptr && !row->details(bits, instruction)) || !registers_exist(instruction)) {
    return {};
  }
  read_scheduling(bits, instruction);
  return instruction;
}

} // namespace kb::sass
