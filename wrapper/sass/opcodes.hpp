#pragma once

#include "sass/encoding.hpp"

namespace kb::sass {

/// Where an operand is in the instruction.
struct Slot {
  enum class Field : std::uint8_t {
    none,
    own_register, ///< At `first`; uniform if the instruction is.
    uniform_register,
    own_predicate, ///< At `first`.
    uniform_predicate,
    second, ///< The form says where the second and the third source are, and of what kind.
    third,
    late_second, ///< A second source that has the forms of a third, as in FADD.
    zero,
  };

  Field field = Field::none;
  std::uint8_t first = 0;
  std::uint8_t count = 1;
  bool negatable = false;
};

/// Reads what the slots do not say. False if the instruction is a variant that we do not know.
using ReadDetails = bool (*)(const Encoding&, Instruction&);

struct ArchRange {
  int first = 75;
  int last = 121;
};

/// One row of the table.
struct Opcode {
  std::uint16_t code = 0; ///< The low 12 bits. With a second or a third source, the row has all their forms.
  const char* mnemonic = "";
  Operation operation = Operation::unknown;
  Category category = Category::unknown;
  std::array<Slot, 3> results;
  std::array<Slot, 4> sources;
  ReadDetails details = nullptr;
  ArchRange archs;
};

/// The rows of one architecture, by an instruction's low 12 bits.
class OpcodeTable {
public:
  explicit OpcodeTable(int arch);

  /// Whether the architecture has any rows.
  bool known() const { return m_row_numbers != nullptr; }
  /// Null if there is no such row.
  const Opcode* find(std::uint32_t code) const {
    const std::size_t number = known() ? m_row_numbers[code & 0xfff] : 0;
    return number == 0 ? nullptr : m_rows + (number - 1);
  }

private:
  const Opcode* m_rows;
  const std::uint16_t* m_row_numbers = nullptr; ///< From one.
};

} // namespace kb::sass
