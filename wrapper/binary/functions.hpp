#pragma once

#include "binary/elf_file.hpp"
#include "binary/toolchain.hpp"
#include "model/kernel.hpp"
#include "sass/function.hpp"

namespace kb::binary {

/// A function symbol of a cubin, with all that the cubin's tables say about it.
struct Function {
  enum class Kind : std::uint8_t {
    kernel,
    standalone, ///< Compiled on its own (-rdc, -G), into a section of its own.
    embedded,   ///< A private copy in its caller's section, whose registers and stack frame it shares.
    external,   ///< Not defined here.
  };

  Kind kind = Kind::external;
  std::string_view name; ///< As ptxas prints it.
  bool internal = false; ///< One of the compiler's own helpers.
  bool debug = false;
  int version = 0; ///< Of the toolkit that compiled it, as in Toolchain.

  std::size_t section = 0;
  std::uint64_t offset = 0;
  std::string_view code;         ///< Without that of the embedded functions.
  std::string_view section_code; ///< With it. Like the jump tables, only an owner has this.
  std::vector<sass::JumpTable> jump_tables;
  std::size_t owner = 0;                  ///< The function that it is embedded in, else itself.
  std::vector<std::size_t> embedded;      ///< In the order of their offsets.
  std::vector<std::uint32_t> externals;   ///< Symbol numbers.
  std::vector<std::uint64_t> spill_marks; ///< Offsets in `code`.
  bool marks_may_be_lost = false;         ///< For it and the functions embedded in it.

  Figure registers;
  Figure frame;
  Figure stack;
  Figure launch_bound;
  Figure register_cap;
  std::int64_t barriers = 0;
  std::int64_t shared_memory = 0; ///< Static, without the system's reserve.
  ConstantBanks constants;
  std::vector<sass::Parameter> parameters;
};

/// The functions of a cubin. Other structures refer to them by their place in `all`.
struct Functions {
  std::vector<Function> all;
  std::vector<std::optional<std::size_t>> by_symbol;

  std::optional<std::size_t> of_symbol(std::size_t symbol) const {
    return symbol < by_symbol.size() ? by_symbol[symbol] : std::nullopt;
  }

  /// Which of `owner` and the functions embedded in it holds that offset of their section.
  std::size_t at(std::size_t owner, std::uint64_t offset) const;
};

/// The function as the decoder wants it.
sass::Section::Symbol symbol_of(const Function& function);

Functions read_functions(const ElfFile& cubin, const Toolchain& toolchain);

} // namespace kb::binary
