#include "sass/scan.hpp"

#include "sass/decoder.hpp"

#include <cstring>

namespace kb::sass {

LocalAccesses count_local_accesses(std::string_view code, int arch) {
  const Decoder decoder(arch);
  LocalAccesses count;
  for (std::size_t offset = 0; offset < code.size(); offset += k_instruction_size) {
    const Opcode* row = decoder.peek(code, offset);
    if (row != nullptr && row->category == Category::local_memory) {
      ++(row->operation == Operation::store ? count.stores : count.loads);
    }
  }
  return count;
}

bool has_immediate(std::string_view code, std::uint32_t bits) {
  for (std::size_t offset = 0; offset + k_instruction_size <= code.size(); offset += k_instruction_size) {
    if (std::memcmp(code.data() + offset + 4, &bits, sizeof bits) == 0) {
      return true;
    }
  }
  return false;
}

CallTargets find_call_targets(std::string_view code, int arch) {
  constexpr std::uint16_t relative_through_pointer = 0x344;
  const Decoder decoder(arch);
  CallTargets targets;
  for (std::size_t offset = 0; offset < code.size(); offset += k_instruction_size) {
    const Opcode* row = decoder.peek(code, offset);
    if (row == nullptr || row->operation != Operation::call) {
      continue;
    }
    targets.through_pointer |= row->code == relative_through_pointer;
    if (const Instruction call = decoder.decode(code, offset); call.has_target) {
      targets.offsets.push_back(call.target);
    }
  }
  return targets;
}

} // namespace kb::sass
