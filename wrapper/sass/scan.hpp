#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// Questions that every read of a binary asks. They look at opcodes only, and decode little.

namespace kb::sass {

/// Counts of instructions.
struct LocalAccesses {
  std::size_t stores = 0;
  std::size_t loads = 0;
};
LocalAccesses count_local_accesses(std::string_view code, int arch);

/// Whether an instruction has those 32 bits as its constant operand.
bool has_immediate(std::string_view code, std::uint32_t bits);

struct CallTargets {
  std::vector<std::int64_t>
      offsets;                  ///< Within the section, from the start of `code`; they may lie outside it.
  bool through_pointer = false; ///< To a function of the same section.
};
CallTargets find_call_targets(std::string_view code, int arch);

} // namespace kb::sass
