#include "sass/lanes.hpp"

#include "sass/lanes_rules.hpp"

#include <algorithm>
#include <bitset>

// Blocks are visited in reverse postorder, each starting from its predecessors' ends. A register that a loop
// writes gets a stand-in of its own at the loop's top, so that only its kind, offsets and origins have to
// settle. Each round widens those by what came round the loop, until nothing changes.

namespace kb::sass {
namespace {

/// Real code settles in two or three rounds. After this many, what loops carry is taken as unknown.
constexpr int k_patient_rounds = 8;
constexpr int k_deepest_loop = std::numeric_limits<std::uint8_t>::max();

/// The registers, uniform registers, predicates and uniform predicates, in one range of numbers.
constexpr std::size_t k_file_size = 256;
constexpr std::size_t k_cell_count = 4 * k_file_size;
using Cells = std::bitset<k_cell_count>;

/// The calling convention lets a function change the registers below this, and leaves results there.
constexpr std::size_t k_first_preserved_register = 16;

bool is_in_a_file(const Operand& operand) {
  return operand.kind >= Operand::Kind::reg && operand.kind <= Operand::Kind::uniform_predicate;
}

bool is_a_predicate(const Operand& operand) {
  return operand.kind == Operand::Kind::predicate || operand.kind == Operand::Kind::uniform_predicate;
}

bool is_in_a_uniform_file(const Operand& operand) {
  return operand.kind == Operand::Kind::uniform_reg || operand.kind == Operand::Kind::uniform_predicate;
}

std::size_t cell_of(const Operand& operand, std::uint32_t part) {
  const auto file = static_cast<std::size_t>(operand.kind) - static_cast<std::size_t>(Operand::Kind::reg);
  return file * k_file_size + (operand.value + part) % k_file_size;
}

Operand operand_in(std::size_t cell) {
  const auto kind =
      static_cast<Operand::Kind>(cell / k_file_size + static_cast<std::size_t>(Operand::Kind::reg));
  return {.kind = kind, .value = static_cast<std::uint32_t>(cell % k_file_size)};
}

void mark_results(const Instruction& instruction, Cells& cells) {
  for (const Operand& result : instruction.results) {
    for (std::uint32_t part = 0; is_in_a_file(result) && part < result.count; ++part) {
      cells.set(cell_of(result, part));
    }
  }
}

bool same_shape(const Value& one, const Value& other) {
  return one.kind == other.kind && one.pattern == other.pattern && one.pitched == other.pitched &&
         one.origins == other.origins && one.data_bits == other.data_bits;
}

class LaneFinder {
public:
  LaneFinder(const Code& code, Index function)
      : m_code(code), m_function(code.functions[function]), m_flow(m_function.flow) {}

  Lanes find() {
    m_lanes.inputs.resize(m_function.instructions.size());
    m_lanes.carried.resize(m_flow.loops.size());
    assign_slots();
    find_what_loops_write();
    m_ends.resize(m_flow.blocks.size() * m_cells.size());
    m_visited.resize(m_flow.blocks.size());
    // A round need not repeat the blocks before the first loop that changed.
    std::size_t first = 0;
    for (int round = 1; first < m_flow.order.size() && round <= k_patient_rounds + 1; ++round) {
      std::for_each(m_flow.order.begin() + static_cast<std::ptrdiff_t>(first), m_flow.order.end(),
                    [&](Index block) { visit(block); });
      first = widen_loops(round == k_patient_rounds);
    }
    drop_carried_data();
    return std::move(m_lanes);
  }

private:
  static constexpr std::uint16_t k_no_slot = std::numeric_limits<std::uint16_t>::max();

  /// A state holds only the cells that the function itself writes.
  void assign_slots() {
    Cells written;
    for (const Instruction& instruction : m_function.instructions) {
      mark_results(instruction, written);
    }
    m_slots.fill(k_no_slot);
    for (std::size_t cell = 0; cell < k_cell_count; ++cell) {
      if (written[cell]) {
        m_slots[cell] = static_cast<std::uint16_t>(m_cells.size());
        m_cells.push_back(cell);
      }
    }
  }

  const Cells& changed_by_call(Index instruction) {
    const auto call = std::ranges::lower_bound(m_function.calls, instruction, {}, &Call::instruction);
    const bool has_code = call != m_function.calls.end() && call->callee < m_code.functions.size();
    const Index callee = has_code && m_code.functions[call->callee].embedded ? call->callee : k_none;
    const auto [entry, is_new] = m_changed_by.try_emplace(callee);
    Cells& cells = entry->second;
    if (!is_new) {
      return cells;
    }
    if (callee != k_none) {
      for (const Instruction& inner : m_code.functions[callee].instructions) {
        mark_results(inner, cells);
      }
    }
    if (callee == k_none || !m_code.functions[callee].calls.empty()) {
      cells |= Cells().set() >> (k_cell_count - k_first_preserved_register);
    }
    return cells.reset(k_stack_pointer);
  }

  void find_what_loops_write() {
    std::vector<Cells> written(m_flow.loops.size());
    for (Index at = 0; at < m_function.instructions.size(); ++at) {
      const Index loop = m_flow.loop_of(at);
      if (loop == k_none) {
        continue;
      }
      mark_results(m_function.instructions[at], written[loop]);
      if (m_function.instructions[at].operation == Operation::call) {
        written[loop] |= changed_by_call(at);
      }
    }
    for (auto loop = static_cast<Index>(written.size()); loop-- > 0;) {
      if (m_flow.loops[loop].parent != k_none) {
        written[m_flow.loops[loop].parent] |= written[loop];
      }
      for (const std::size_t cell : m_cells) {
        if (written[loop][cell]) {
          m_lanes.carried[loop].push_back({.reg = operand_in(cell)});
        }
      }
    }
  }

  std::span<Value> end_of(Index block) {
    return std::span(m_ends).subspan(block * m_cells.size(), m_cells.size());
  }

  std::uint8_t depth_of_block(Index block) const {
    const Index loop = m_flow.blocks[block].loop;
    return static_cast<std::uint8_t>(loop == k_none ? 0 : std::min(m_flow.loops[loop].depth, k_deepest_loop));
  }

  /// The loop that starts at the block, or k_none.
  Index loop_headed_by(Index block) const {
    const Index loop = m_flow.blocks[block].loop;
    return loop != k_none && m_flow.loops[loop].header == block ? loop : k_none;
  }

  /// Whether the lanes of a warp can come into the block by different ways.
  bool lanes_meet_at(Index block) const {
    const Index fork = m_flow.blocks[block].dominator;
    return fork != k_none && m_lanes.inputs[m_flow.blocks[fork].end - 1].guard.varies() &&
           m_flow.blocks[fork].successors.size() > 1;
  }

  void merge_from(Index predecessor, Index block) {
    const bool lanes_meet = lanes_meet_at(block);
    const std::span<const Value> incoming = end_of(predecessor);
    for (std::uint32_t slot = 0; slot < m_state.size(); ++slot) {
      Value& value = m_state[slot];
      const Value& other = incoming[slot];
      if (value.base == other.base && value.producer == other.producer && same_shape(value, other)) {
        continue;
      }
      const std::uint32_t base = stand_in(~block, slot);
      const bool both_set = value.kind != Value::Kind::unset && other.kind != Value::Kind::unset;
      value = join(value, other, base);
      if (both_set && value.base == base) {
        value.loop_depth = std::max(value.loop_depth, depth_of_block(block));
        if (lanes_meet && value.is_regular() && !is_in_a_uniform_file(operand_in(m_cells[slot]))) {
          value = unknown_value(base);
        }
      }
    }
  }

  void start_state(Index block) {
    m_state = end_of(block);
    const Index loop = loop_headed_by(block);
    bool is_first = true;
    for (const Index predecessor : m_flow.blocks[block].predecessors) {
      if (predecessor == block || !m_visited[predecessor] ||
          (loop != k_none && m_flow.holds(loop, predecessor))) {
        continue;
      }
      if (std::exchange(is_first, false)) {
        std::ranges::copy(end_of(predecessor), m_state.begin());
      } else {
        merge_from(predecessor, block);
      }
    }
    if (is_first) {
      // A kernel's registers start empty. Those of a function that it calls hold arguments.
      const bool is_callee = &m_function != &m_code.functions.front();
      for (std::uint32_t slot = 0; slot < m_state.size(); ++slot) {
        m_state[slot] = is_callee ? unknown_value(stand_in(~block, slot)) : Value();
      }
    }
    if (loop != k_none) {
      start_loop(loop);
    }
  }

  void start_loop(Index loop) {
    const Index header = m_flow.loops[loop].header;
    for (Carried& carried : m_lanes.carried[loop]) {
      const std::uint16_t slot = m_slots[cell_of(carried.reg, 0)];
      carried.entering = m_state[slot];
      Value top = join(carried.at_top, carried.entering, 0);
      top.kind = m_flow.loops[loop].irreducible ? Value::Kind::unknown : top.kind;
      top.base = stand_in(~header, ~std::uint32_t{slot});
      top.exact = false;
      top.producer = k_none;
      top.loop_depth = depth_of_block(header);
      m_state[slot] = carried.at_top = top;
    }
  }

  /// Widens each loop's top by its end. Returns the place in the order of the first that changed.
  std::size_t widen_loops(bool give_up) {
    std::size_t first = m_flow.order.size();
    for (std::size_t place = m_flow.order.size(); place-- > 0;) {
      const Index loop = loop_headed_by(m_flow.order[place]);
      if (loop != k_none && widen(loop, give_up)) {
        first = place;
      }
    }
    return first;
  }

  bool widen(Index loop, bool give_up) {
    bool changed = false;
    for (const Index latch : m_flow.blocks[m_flow.loops[loop].header].predecessors) {
      if (!m_flow.holds(loop, latch)) {
        continue;
      }
      for (Carried& carried : m_lanes.carried[loop]) {
        carried.next = end_of(latch)[m_slots[cell_of(carried.reg, 0)]];
        // What is unset on entry is written in each pass before it is used.
        if (carried.at_top.kind == Value::Kind::unset) {
          continue;
        }
        Value wider = join(carried.at_top, give_up ? unknown_value(0) : carried.next, carried.at_top.base);
        wider.data_bits = wider.data_bits > carried.at_top.data_bits ? ~0U : wider.data_bits;
        changed = changed || !same_shape(wider, carried.at_top);
        carried.at_top = wider;
      }
    }
    return changed;
  }

  void drop_carried_data() {
    for (std::vector<Carried>& all : m_lanes.carried) {
      std::erase_if(all, [](const Carried& one) {
        return is_a_predicate(one.reg) || !(one.at_top.is_regular() || one.has_constant_step());
      });
    }
  }

  Value read_part(const Operand& operand, std::uint32_t part) {
    if (is_in_a_file(operand)) {
      const std::size_t cell = cell_of(operand, part);
      if (m_slots[cell] != k_no_slot && m_state[m_slots[cell]].kind != Value::Kind::unset) {
        return m_state[m_slots[cell]];
      }
      const std::uint32_t base = stand_in(~1U, static_cast<std::uint32_t>(cell));
      return is_in_a_uniform_file(operand) ? uniform_value(base, 0) : unknown_value(base);
    }
    switch (operand.kind) {
    case Operand::Kind::immediate:
      return constant_value(part == 0 ? operand.value : 0);
    case Operand::Kind::constant:
      return constant_memory_value(m_code.arch, operand.bank, operand.value + 4 * part);
    case Operand::Kind::special: {
      const Value special = special_value(m_lanes.patterns, operand.value);
      m_lanes.indices_read |= special.origins;
      return special;
    }
    default:
      return constant_value(0);
    }
  }

  Value read(const Operand& operand) {
    const Value value = read_part(operand, 0);
    if (!operand.negated) {
      return value;
    }
    Value negated = multiply(m_lanes.patterns, value, constant_value(~0U));
    negated.base += is_a_predicate(operand) ? 1 : 0;
    negated.producer = value.producer;
    return negated;
  }

  Value read_address(const Memory& memory) {
    const Value scaled = multiply(m_lanes.patterns, read(memory.base), constant_value(memory.scale));
    Value address = add(m_lanes.patterns, scaled, read(memory.uniform));
    address.base += static_cast<std::uint32_t>(memory.offset);
    return address;
  }

  /// What `Inputs` has no room for, or unset.
  Value read_rest(const Instruction& instruction) {
    Value rest;
    for (std::size_t place = 0; place < instruction.sources.size(); ++place) {
      const Operand& source = instruction.sources[place];
      const bool is_kept = place < std::tuple_size_v<decltype(Inputs::sources)>;
      for (std::uint32_t part = is_kept ? 1 : 0; is_in_a_file(source) && part < source.count; ++part) {
        rest = opaque(std::array{rest, read_part(source, part)}, 0);
      }
    }
    return rest;
  }

  void write(const Operand& result, std::uint32_t part, Value value, Index at) {
    Value& held = m_state[m_slots[cell_of(result, part)]];
    if (m_function.instructions[at].guarded()) {
      value = select(m_lanes.patterns, m_lanes.inputs[at].guard, value, held);
    }
    if (is_in_a_uniform_file(result) && !value.is_uniform()) {
      const Value varying = value;
      value = uniform_value(stand_in(varying.base, at), 0);
      inherit(value, varying);
    }
    held = value;
    held.producer = at;
  }

  void write_results(const Outputs& outputs, Index at) {
    const Instruction& instruction = m_function.instructions[at];
    const Operation operation = instruction.operation;
    const bool is_test =
        operation == Operation::isetp || operation == Operation::fsetp || operation == Operation::plop3;
    for (std::size_t place = 0; place < instruction.results.size(); ++place) {
      const Operand& result = instruction.results[place];
      for (std::uint32_t part = 0; is_in_a_file(result) && part < result.count; ++part) {
        const bool is_beside = is_a_predicate(result) && !is_test;
        Value value = is_beside ? outputs.predicate : place + part == 0 ? outputs.first : outputs.second;
        if (value.kind == Value::Kind::unset) {
          value = unknown_value(stand_in(at, part));
        }
        value.base = part > 1 ? stand_in(value.base, part) : value.base;
        write(result, part, value, at);
      }
    }
  }

  void forget_after_call(Index at) {
    const Cells& changed = changed_by_call(at);
    for (std::uint32_t slot = 0; slot < m_cells.size(); ++slot) {
      if (changed[m_cells[slot]]) {
        m_state[slot] = unknown_value(stand_in(at, slot));
      }
    }
  }

  void visit(Index block) {
    start_state(block);
    const int depth = depth_of_block(block);
    for (Index at = m_flow.blocks[block].first; at < m_flow.blocks[block].end; ++at) {
      const Instruction& instruction = m_function.instructions[at];
      Inputs& inputs = m_lanes.inputs[at];
      inputs.guard = instruction.guarded() ? read(instruction.guard) : constant_value(1);
      for (std::size_t place = 0; place < inputs.sources.size(); ++place) {
        inputs.sources[place] = read(instruction.sources[place]);
      }
      if (instruction.memory.space != Space::none) {
        inputs.address = read_address(instruction.memory);
      }
      if (std::ranges::any_of(instruction.results, is_in_a_file)) {
        const Operand& addend = instruction.sources[2];
        const Value high_addend = addend.count > 1 ? read_part(addend, 1) : constant_value(0);
        const Step step = {instruction, inputs, read_rest(instruction), high_addend, at, depth, m_code.arch};
        write_results(evaluate(m_lanes.patterns, step), at);
      }
      if (instruction.operation == Operation::call) {
        forget_after_call(at);
      }
    }
    m_visited[block] = true;
  }

  const Code& m_code;
  const Function& m_function;
  const Flow& m_flow;
  Lanes m_lanes;

  std::array<std::uint16_t, k_cell_count> m_slots{}; ///< Each cell's place in a state.
  std::vector<std::size_t> m_cells;                  ///< The reverse.
  std::vector<Value> m_ends;                         ///< The state at the end of each block.
  std::span<Value> m_state;                          ///< That of the block being visited.
  std::vector<bool> m_visited;
  std::unordered_map<Index, Cells> m_changed_by; ///< For each embedded callee; k_none for all others.
};

} // namespace

Lanes find_lanes(const Code& code, Index function) {
  return LaneFinder(code, function).find();
}

} // namespace kb::sass
