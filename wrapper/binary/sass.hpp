#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// The little that we decode of the machine code. Offsets are in bytes from the start of `code`.

namespace kb::binary {

constexpr std::size_t k_instruction_size = 16;

/// Whether the functions below understand that architecture's instructions.
bool can_decode(int arch);

struct MemoryAccess {
  bool is_store = false;
  bool is_local = false; ///< Otherwise it is to shared memory.
  int bytes = 0;
};

/// Empty unless the instruction loads from or stores to local or shared memory.
std::optional<MemoryAccess> memory_access(std::string_view code, std::uint64_t offset);

/// Counts of instructions.
struct LocalAccesses {
  std::size_t stores = 0;
  std::size_t loads = 0;
};
LocalAccesses count_local_accesses(std::string_view code);

/// Whether an instruction has those 32 bits as its constant operand.
bool has_immediate(std::string_view code, std::uint32_t bits);

struct Calls {
  std::vector<std::int64_t> targets; ///< Of calls within the section; they may lie outside `code`.
  bool through_pointer = false;
};
Calls find_calls(std::string_view code, int arch);

/// For each instruction of one function, whether it can run again without the function returning. Where the
/// function jumps through a table, some loops cannot be seen, and what would be false is empty.
std::vector<std::optional<bool>> find_loops(std::string_view code, int arch);

} // namespace kb::binary
