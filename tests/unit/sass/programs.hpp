#pragma once

#include "sass/function.hpp"

#include <initializer_list>
#include <string>

// Small sm_86 programs made to order. Each encoding is one that ptxas wrote, with its operands replaced.

namespace kb::test::sm86 {

inline std::string bits(std::uint64_t high, std::uint64_t low) {
  const std::array words{low, high};
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

/// @P0 or @!P0
inline std::string when(bool p0, std::string instruction) {
  instruction[1] = static_cast<char>((instruction[1] & 0x0f) | (p0 ? 0x00 : 0x80));
  return instruction;
}

inline std::string nop() {
  return bits(0, 0x7918);
}

inline std::string stop() {
  return bits(0x3800000, 0x794d);
}

/// `distance` counts instructions from the next.
inline std::string jump(std::int64_t distance, std::uint64_t opcode = 0x7947) {
  return bits(distance < 0 ? 0x383ffff : 0x3800000, static_cast<std::uint64_t>(distance * 16) << 32 | opcode);
}

inline std::string jump_if(std::int64_t distance) {
  return when(true, jump(distance));
}

inline std::string call(std::int64_t distance) {
  return jump(distance, 0x7944);
}

/// RET Rn, which reads a pair.
inline std::string return_to(std::uint64_t address) {
  return bits(0x3c00000, address << 24 | 0x7950);
}

/// BRX R2
inline std::string table_jump() {
  return bits(0x3800000, 0x02007949);
}

inline std::string set(std::uint64_t to, std::uint64_t value = 0) {
  return bits(0xf00, value << 32 | to << 16 | 0x7802);
}

inline std::string copy(std::uint64_t to, std::uint64_t from) {
  return bits(0xf00, from << 32 | to << 16 | 0x7202);
}

inline std::string increment(std::uint64_t which) {
  return bits(0x7ffe0ff, std::uint64_t{1} << 32 | which << 24 | which << 16 | 0x7810);
}

inline std::string add_floats(std::uint64_t to, std::uint64_t one, std::uint64_t other) {
  return bits(0, other << 32 | one << 24 | to << 16 | 0x7221);
}

/// LDS Rto, [Raddress]
inline std::string load(std::uint64_t to, std::uint64_t address = 255) {
  return bits(0x800, address << 24 | to << 16 | 0x7984);
}

/// STS [RZ], Rvalue
inline std::string store(std::uint64_t value) {
  return bits(0x800, value << 32 | 0xff007388);
}

/// ISETP.NE P0, Rn, RZ
inline std::string test(std::uint64_t which) {
  return bits(0x3f05270, std::uint64_t{255} << 32 | which << 24 | 0x720c);
}

inline std::string program(std::initializer_list<std::string> instructions) {
  std::string code;
  for (const std::string& instruction : instructions) {
    code += instruction;
  }
  return code;
}

inline sass::Function kernel(std::string_view code, std::span<const sass::JumpTable> tables = {}) {
  const sass::Section section{.arch = 86, .code = code, .jump_tables = tables};
  return sass::read_function(section, {.name = "k", .size = code.size(), .is_kernel = true});
}

/// Puts instruction N on line N + 1 of k.cu.
inline sass::Code numbered(sass::Function function) {
  function.lines.files.push_back({"k.cu"});
  for (sass::Index index = 0; index < function.instructions.size(); ++index) {
    function.lines.frames.push_back({.line = static_cast<int>(index) + 1});
    function.lines.frame_of.push_back(index);
  }
  return {86, {std::move(function)}};
}

} // namespace kb::test::sm86
