#pragma once

#include "sass/flow.hpp"
#include "sass/lines.hpp"

namespace kb::sass {

/// One section of code with what a cubin's tables say about it. Offsets are in bytes from its start.
struct Section {
  /// The section's own function, or a private copy of one that it calls.
  struct Symbol {
    std::string_view name;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    bool internal = false; ///< One of the compiler's own routines, such as a division.
    bool is_kernel = false;
  };

  /// A place that the linker or the driver points at a function of another section.
  struct Reference {
    std::uint64_t offset = 0;
    std::string_view name;
  };

  int arch = 0; ///< 90 for sm_90 and sm_90a.
  std::string_view code;
  std::vector<Symbol> symbols; ///< This and the rest are sorted by offset.
  std::span<const JumpTable> jump_tables;
  std::span<const Reference> external_calls;
  std::span<const Reference> addresses; ///< In constant bank 4, where calls to the driver's functions look.
};

struct Call {
  Index instruction = 0;
  std::string name;      ///< Empty for a call through a pointer.
  Index callee = k_none; ///< Its place in Code::functions, if its code is there.
};

struct Function {
  std::string name;
  std::uint64_t offset = 0; ///< In its section.
  bool internal = false;    ///< One of the compiler's own routines.
  bool is_kernel = false;
  bool embedded = false; ///< In its caller's section, and sharing its registers.
  std::string bytes;     ///< As in the file, padding included.

  std::vector<Instruction> instructions; ///< Without the padding. A CALL that only jumps is a `branch`.
  Flow flow;
  std::vector<Call> calls; ///< In the order of the code.
  Lines lines;

  /// Whether all instructions and edges are known. If not, whatever depends on them cannot be told.
  bool understood = false;
};

/// Where a kernel finds one of its arguments in constant bank 0, in bytes.
struct Parameter {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// The constant banks of a module's __constant__ variables, and of the addresses of its other symbols.
constexpr int k_variables_bank = 3;
constexpr int k_address_bank = 4;

/// Where blockDim and then gridDim are in constant bank 0.
constexpr std::uint32_t offset_of_extents(int arch) {
  return arch >= 100 ? 0x360 : 0;
}

/// A kernel, or a function that was compiled on its own, with all that it calls.
struct Code {
  int arch = 0;
  std::vector<Function> functions;   ///< Itself first.
  std::vector<Parameter> parameters; ///< A kernel's, in order.
  std::string digest; ///< See binary/code_digest.hpp. Empty if some callee's code was left out.
};

/// Decodes one of the section's symbols. It has no lines yet, and its calls have only their names.
Function read_function(const Section& section, const Section::Symbol& symbol);

/// The last instruction to write a register, shortly before `index` and in its block; or k_none.
Index nearby_writer(const Function& function, Index index, const Operand& operand);

/// The user's line of the statement that repeats the loop, such as its `for`.
std::optional<Location> line_of_loop(const Function& function, Index loop);

/// Whether the two have the same instructions, whatever their lines.
bool same_code(const Code& one, const Code& other);

} // namespace kb::sass
