#include "binary/sass.hpp"

#include "binary/bytes.hpp"
#include "binary/graph.hpp"

#include <array>

// From sm_70 on an instruction is 128 bits, of which the low 12 are the opcode and the next four the guarding
// predicate. NVIDIA documents none of this; the fields here agree with nvdisasm from sm_70 to sm_121.

namespace kb::binary {

namespace {

enum Opcode : std::uint16_t {
  op_call_pointer = 0x344, // CALL.REL Rn
  op_stl = 0x387,
  op_sts = 0x388,
  op_bra_uniform = 0x547, // BRA.U UPn, from sm_100
  op_call = 0x944,        // CALL.REL
  op_bra = 0x947,
  op_brx = 0x949,
  op_exit = 0x94d,
  op_ret = 0x950,
  op_brx_uniform = 0x958,
  op_ldl = 0x983,
  op_lds = 0x984,
  op_stl_uniform = 0x987, // The address includes a uniform register.
  op_sts_uniform = 0x988,
};

struct Instruction {
  std::uint64_t low;
  std::uint64_t high;

  std::uint64_t opcode() const { return low & 0xfff; }

  /// Whether a branch, return or exit is always taken: both predicates are PT, and it is not a BRA.DIV.
  bool always_taken() const {
    return (low >> 12 & 0xf) == 7 && (high >> 23 & 0xf) == 7 && opcode() != op_bra_uniform &&
           (opcode() != op_bra || (low >> 33 & 1) == 0);
  }

  /// Where a branch or call at `offset` leads. Bits 34-81 are a signed count of words from the next
  /// instruction; from sm_90 on, bits 16-23 are eight more at its low end.
  std::int64_t target(std::size_t offset, int arch) const {
    std::int64_t words = static_cast<std::int64_t>(high << 46 | low >> 34 << 16) >> 16;
    if (arch >= 90) {
      words = words * 256 + static_cast<std::int64_t>(low >> 16 & 0xff);
    }
    return static_cast<std::int64_t>(offset + k_instruction_size) + words * 4;
  }
};

Instruction instruction_at(std::string_view code, std::uint64_t offset) {
  return load<Instruction>(code, offset, "a function's code");
}

} // namespace

bool can_decode(int arch) {
  return arch >= 70 && arch < 130;
}

std::optional<MemoryAccess> memory_access(std::string_view code, std::uint64_t offset) {
  constexpr std::array<int, 8> widths{1, 1, 2, 2, 4, 8, 16, 0};
  const Instruction instruction = instruction_at(code, offset);
  const int bytes = widths[instruction.high >> 9 & 7];
  if (bytes == 0) {
    return std::nullopt;
  }
  switch (instruction.opcode()) {
  case op_stl:
  case op_stl_uniform:
    return MemoryAccess{.is_store = true, .is_local = true, .bytes = bytes};
  case op_ldl:
    return MemoryAccess{.is_store = false, .is_local = true, .bytes = bytes};
  case op_sts:
  case op_sts_uniform:
    return MemoryAccess{.is_store = true, .is_local = false, .bytes = bytes};
  case op_lds:
    return MemoryAccess{.is_store = false, .is_local = false, .bytes = bytes};
  default:
    return std::nullopt;
  }
}

LocalAccesses count_local_accesses(std::string_view code) {
  LocalAccesses count;
  for (std::size_t offset = 0; offset + k_instruction_size <= code.size(); offset += k_instruction_size) {
    const std::uint64_t opcode = instruction_at(code, offset).opcode();
    count.stores += opcode == op_stl || opcode == op_stl_uniform ? 1 : 0;
    count.loads += opcode == op_ldl ? 1 : 0;
  }
  return count;
}

bool has_immediate(std::string_view code, std::uint32_t bits) {
  for (std::size_t offset = 0; offset + k_instruction_size <= code.size(); offset += k_instruction_size) {
    if (instruction_at(code, offset).low >> 32 == bits) {
      return true;
    }
  }
  return false;
}

Calls find_calls(std::string_view code, int arch) {
  Calls calls;
  for (std::size_t offset = 0; offset + k_instruction_size <= code.size(); offset += k_instruction_size) {
    const Instruction instruction = instruction_at(code, offset);
    if (instruction.opcode() == op_call) {
      calls.targets.push_back(instruction.target(offset, arch));
    }
    calls.through_pointer |= instruction.opcode() == op_call_pointer;
  }
  return calls;
}

// A backward branch alone is not a loop: ptxas moves rare paths to the end, from where they jump back.
std::vector<std::optional<bool>> find_loops(std::string_view code, int arch) {
  const std::size_t count = code.size() / k_instruction_size;
  Graph flow(count);
  bool complete = true;
  for (std::size_t index = 0; index < count; ++index) {
    const Instruction instruction = instruction_at(code, index * k_instruction_size);
    const std::uint64_t opcode = instruction.opcode();
    const bool branches = opcode == op_bra || opcode == op_bra_uniform;
    const bool uses_table = opcode == op_brx || opcode == op_brx_uniform;
    // ptxas also leaves long loops by a CALL to a label of the same function.
    if (branches || opcode == op_call) {
      const auto target = static_cast<std::uint64_t>(instruction.target(index * k_instruction_size, arch));
      if (target / k_instruction_size < count) {
        flow[index].push_back(target / k_instruction_size);
      }
    }
    const bool leaves = branches || uses_table || opcode == op_exit || opcode == op_ret;
    if (index + 1 < count && !(leaves && instruction.always_taken())) {
      flow[index].push_back(index + 1);
    }
    complete &= !uses_table;
  }
  std::vector<std::optional<bool>> loops;
  for (const bool on_cycle : nodes_on_cycles(flow)) {
    loops.push_back(on_cycle || complete ? std::optional(on_cycle) : std::nullopt);
  }
  return loops;
}

} // namespace kb::binary
