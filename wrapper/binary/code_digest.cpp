#include "binary/code_digest.hpp"

#include "sys/hash.hpp"

#include <algorithm>
#include <array>

// Each instruction is hashed by its bits, but for a field that holds a place. That is replaced by a
// description of what is there. Where we cannot tell what a field means it is kept, so a doubt counts as a
// change.

namespace kb::binary {

namespace {

using sass::Index;
using sass::Instruction;
using sass::Operand;
using sass::Operation;

/// From `first` up to `end`, in an instruction's 128 bits.
struct BitField {
  unsigned first = 0;
  unsigned end = 0;
};
constexpr BitField k_constant_offset{38, 54};
constexpr BitField k_immediate{32, 64};
constexpr std::array k_jump_distance{BitField{16, 24}, BitField{34, 82}};

bool is_seen_outside(const Instruction& instruction) {
  const bool writes =
      instruction.operation == Operation::store && instruction.memory.space != sass::Space::local;
  constexpr std::array k_acting{Operation::atomic,  Operation::reduction, Operation::copy,   Operation::call,
                                Operation::barrier, Operation::other,     Operation::unknown};
  // An assert's return address is made with LEPC.
  return writes || (std::ranges::count(k_acting, instruction.operation) > 0 &&
                    std::string_view(instruction.mnemonic) != "LEPC");
}

bool is_constant_move(const Instruction& instruction) {
  return sass::copied_by(instruction).kind == Operand::Kind::immediate && !instruction.guarded();
}

/// Rewrites one function's instructions, so that they read the same wherever things lie.
class PlacelessCode {
public:
  PlacelessCode(const sass::Function& function, const Function& origin, const Functions& functions,
                ModuleData& data)
      : m_function(function), m_origin(origin), m_functions(functions), m_data(data),
        m_bits(function.bytes.substr(0, function.instructions.size() * sass::k_instruction_size)) {}

  std::string hash() {
    for (const sass::Call& call : m_function.calls) {
      rewrite_call(call);
    }
    for (Index index = 0; index < m_function.instructions.size(); ++index) {
      rewrite_constants(index);
      if (m_function.instructions[index].operation == Operation::ret) {
        clear_jump(index);
      }
    }
    describe_relocations();
    for (const sass::Call& call : m_function.calls) {
      if (ends_kernel(call)) {
        drop_last_words(call.instruction);
      }
    }
    for (const auto& [index, text] : m_descriptions) {
      m_bits += sprint("{} {}\n", index, text);
    }
    return hash_hex(m_bits);
  }

private:
  void clear(Index index, BitField field) {
    for (unsigned bit = field.first; bit < field.end; ++bit) {
      char& byte = m_bits[index * sass::k_instruction_size + bit / 8];
      byte = static_cast<char>(byte & ~(1 << bit % 8));
    }
  }

  void clear_all(Index index) { clear(index, {0, 8 * sass::k_instruction_size}); }

  void clear_jump(Index index) {
    for (const BitField field : k_jump_distance) {
      clear(index, field);
    }
  }

  Index start_of_block(Index index) const {
    return m_function.flow.blocks[m_function.flow.block_of[index]].first;
  }

  /// A call within a section gives its target and its return address as places in that section.
  void rewrite_call(const sass::Call& call) {
    if (!m_function.instructions[call.instruction].has_target || call.callee == sass::k_none) {
      return;
    }
    clear_jump(call.instruction);
    const std::uint64_t return_address =
        m_function.offset + (call.instruction + 1) * sass::k_instruction_size;
    for (Index index = call.instruction; index > start_of_block(call.instruction);) {
      const Instruction& earlier = m_function.instructions[--index];
      if (earlier.operation == Operation::call) {
        break;
      }
      if (is_constant_move(earlier) && sass::copied_by(earlier).value == return_address) {
        clear(index, k_immediate);
        m_descriptions[index] += "return address";
        break;
      }
    }
  }

  void rewrite_constants(Index index) {
    const Instruction& instruction = m_function.instructions[index];
    for (const Operand& source : instruction.sources) {
      if (source.kind == Operand::Kind::constant) {
        describe_constant(index, source.bank, source.value, 4U * source.count);
      }
    }
    const sass::Memory& memory = instruction.memory;
    // A pointer of no known space may be the address of any constant.
    if (memory.space == sass::Space::generic && instruction.operation == Operation::load) {
      m_descriptions[index] += m_data.of_bank(sass::k_variables_bank);
    }
    if (memory.space != sass::Space::constant || !m_data.is_shared(memory.bank)) {
      return;
    }
    const auto offset = static_cast<std::uint32_t>(memory.offset);
    const Operand& base = memory.base.kind != Operand::Kind::none ? memory.base : memory.uniform;
    if (base.kind == Operand::Kind::none) {
      describe_constant(index, memory.bank, offset, memory.bytes);
      return;
    }
    // The address of printf or malloc is loaded from a slot whose place is put in a register first.
    const Index writer =
        memory.bank == sass::k_address_bank ? sass::nearby_writer(m_function, index, base) : sass::k_none;
    if (writer != sass::k_none && is_constant_move(m_function.instructions[writer])) {
      describe_constant(index, memory.bank, offset + sass::copied_by(m_function.instructions[writer]).value,
                        memory.bytes);
      clear_all(writer);
      m_descriptions[writer] += sprint("slot in {}", base.value);
    } else {
      m_descriptions[index] += m_data.of_bank(memory.bank);
    }
  }

  /// One wide load can take several variables.
  void describe_constant(Index index, int bank, std::uint32_t offset, std::uint32_t bytes) {
    if (!m_data.is_shared(bank)) {
      return;
    }
    clear(index, k_constant_offset);
    for (std::uint32_t byte = 0; byte < std::max(bytes, 1U); ++byte) {
      m_descriptions[index] += m_data.at(bank, std::uint64_t{offset} + byte) + " ";
    }
  }

  void describe_relocations() {
    const auto& relocations = m_data.relocations_of(m_origin.section);
    for (auto each = relocations.lower_bound(m_function.offset);
         each != relocations.end() && each->first - m_function.offset < m_bits.size(); ++each) {
      const Relocation& relocation = each->second;
      const auto index =
          static_cast<Index>((relocation.offset - m_function.offset) / sass::k_instruction_size);
      const auto call = std::ranges::lower_bound(m_function.calls, index, {}, &sass::Call::instruction);
      if (m_functions.of_symbol(relocation.symbol) == m_origin.owner) {
        m_descriptions[index] += sprint("itself+{}", relocation.addend.value_or(0));
      } else if (call == m_function.calls.end() || call->instruction != index ||
                 call->callee == sass::k_none) {
        m_descriptions[index] += m_data.target_of(relocation);
      }
    }
  }

  /// A failed assert, or a printf that a trap follows.
  bool ends_kernel(const sass::Call& call) const {
    const std::vector<Instruction>& all = m_function.instructions;
    const auto next = all.begin() + call.instruction + 1;
    const bool traps = next != all.end() && next->operation == Operation::trap && !next->guarded();
    return !all[call.instruction].guarded() &&
           (call.name == "__assertfail" || (call.name == "vprintf" && traps));
  }

  /// What leads up to such a call only makes its message, which has the file, the line and the function.
  void drop_last_words(Index call) {
    for (Index index = call;
         index > start_of_block(call) && !is_seen_outside(m_function.instructions[index - 1]);) {
      clear_all(--index);
      m_descriptions.erase(index);
    }
    clear_all(call);
    m_descriptions[call] = "last words";
  }

  const sass::Function& m_function;
  const Function& m_origin;
  const Functions& m_functions;
  ModuleData& m_data;
  std::string m_bits;
  std::map<Index, std::string> m_descriptions;
};

/// The functions as the calls reach them, and then by name those that only a pointer does.
std::vector<Index> order_of_calls(const sass::Code& code) {
  std::vector<std::pair<std::string, Index>> roots;
  roots.reserve(code.functions.size());
  for (Index index = 0; index < code.functions.size(); ++index) {
    roots.emplace_back(index == 0 ? "" : stable_name(code.functions[index].name), index);
  }
  std::ranges::sort(roots);
  std::vector<Index> order;
  std::vector<bool> is_reached(code.functions.size());
  const auto reach = [&](Index index) {
    if (index != sass::k_none && !is_reached[index]) {
      is_reached[index] = true;
      order.push_back(index);
    }
  };
  std::size_t followed = 0;
  for (const auto& [name, root] : roots) {
    for (reach(root); followed < order.size(); ++followed) {
      std::ranges::for_each(code.functions[order[followed]].calls, reach, &sass::Call::callee);
    }
  }
  return order;
}

} // namespace

std::string digest_of(const sass::Code& code, const std::vector<const Function*>& origins,
                      const Functions& functions, ModuleData& data) {
  const std::vector<Index> order = order_of_calls(code);
  std::vector<std::size_t> numbers(order.size());
  for (std::size_t number = 0; number < order.size(); ++number) {
    numbers[order[number]] = number;
  }
  const Function& kernel = *origins[0];
  std::string text =
      sprint("{} {} {} {}", code.arch, kernel.registers.value_or(0), kernel.shared_memory, kernel.barriers);
  for (const Index index : order) {
    const sass::Function& function = code.functions[index];
    text += sprint("\n{} ", PlacelessCode(function, *origins[index], functions, data).hash());
    text += function.embedded ? "" : data.beside_code(origins[index]->section);
    for (const sass::Call& call : function.calls) {
      text += call.callee == sass::k_none ? " ?" : sprint(" {}", numbers[call.callee]);
    }
    // An instruction that is not understood may read any constant.
    text +=
        function.understood ? "" : data.of_bank(sass::k_variables_bank) + data.of_bank(sass::k_address_bank);
  }
  return hash_hex(text);
}

} // namespace kb::binary
