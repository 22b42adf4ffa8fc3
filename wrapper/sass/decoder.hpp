#pragma once

#include "sass/opcodes.hpp"

namespace kb::sass {

/// Whether branches, calls, and local and shared memory are decoded for that architecture: 90 for sm_90.
/// From sm_75 on, so is the rest.
bool can_decode(int arch);

/// Reads instructions of one architecture. `code` is a section, and `offset` a place in it, in bytes.
class Decoder {
public:
  explicit Decoder(int arch) : m_arch(arch), m_table(arch) {}

  /// Unknown if the table has no such instruction, or if `code` ends before it does.
  Instruction decode(std::string_view code, std::uint64_t offset) const;
  /// The row alone, for a quick scan; or null.
  const Opcode* peek(std::string_view code, std::uint64_t offset) const;
  /// Whether the opcode is among those of jumps, be it known or not.
  static bool may_jump(std::string_view code, std::uint64_t offset);

private:
  int m_arch;
  OpcodeTable m_table;
};

} // namespace kb::sass
