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

/// The calling convention lets a function change R0 and R3 to R15, and leaves its results there.
constexpr Cells k_changed_by_convention = 0xfff9;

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

template <class Visit>
void for_each_written(const Instruction& instruction, const Visit& visit) {
  for (const Operand& result : instruction.results) {
    const std::uint32_t count = is_in_a_file(result) ? result.count : 0;
    for (std::uint32_t part = 0; part < count; ++part) {
      visit(cell_of(result, part));
    }
  }
}

void mark_results(const Instruction& instruction, Cells& cells) {
  for_each_written(instruction, [&](std::size_t cell) { cells[cell] = true; });
}

bool is_float_arithmetic(const Instruction& instruction) {
  const Operation operation = instruction.operation;
  const bool computes =
      operation == Operation::ffma || operation == Operation::fadd || operation == Operation::fmul;
  return computes && !instruction.guarded() && instruction.results[0].kind == Operand::Kind::reg &&
         instruction.results[0].count == 1;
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
    m_slots.fill(k_no_slot);
    for (const Instruction& instruction : m_function.instructions) {
      for_each_written(instruction, [&](std::size_t cell) {
        if (m_slots[cell] == k_no_slot) {
          m_slots[cell] = static_cast<std::uint16_t>(m_cells.size());
          m_cells.push_back(cell);
        }
      });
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
      cells |= k_changed_by_convention;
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
      const Cells carried = written[loop] & ~overwritten_by(m_flow.loops[loop].header);
      m_lanes.carried[loop].reserve(carried.count());
      for (const std::size_t cell : m_cells) {
        if (carried[cell]) {
          m_lanes.carried[loop].push_back({.reg = operand_in(cell)});
        }
      }
    }
  }

  /// What the block writes before it reads. Such scratch registers carry nothing into it.
  Cells overwritten_by(Index block) const {
    Cells read;
    Cells overwritten;
    for (Index at = m_flow.blocks[block].first; at < m_flow.blocks[block].end; ++at) {
      const Instruction& instruction = m_function.instructions[at];
      for_each_input(instruction, [&](const Operand& input) {
        for (std::uint32_t part = 0; is_in_a_file(input) && part < input.count; ++part) {
          read[cell_of(input, part)] = true;
        }
      });
      for_each_written(instruction, [&](std::size_t cell) {
        overwritten[cell] = overwritten[cell] || (!read[cell] && !instruction.guarded());
      });
    }
    return overwritten;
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

  /// What the state holds for the register, or null.
  const Value* held_in(const Operand& operand, std::uint32_t part) const {
    const std::uint16_t slot = is_in_a_file(operand) ? m_slots[cell_of(operand, part)] : k_no_slot;
    return slot != k_no_slot && m_state[slot].kind != Value::Kind::unset ? &m_state[slot] : nullptr;
  }

  Value read_part(const Operand& operand, std::uint32_t part) {
    if (const Value* held = held_in(operand, part)) {
      return *held;
    }
    switch (operand.kind) {
    case Operand::Kind::none:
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
      const std::uint32_t base = stand_in(~1U, static_cast<std::uint32_t>(cell_of(operand, part)));
      return is_in_a_uniform_file(operand) ? uniform_value(base, 0) : unknown_value(base);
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

  /// As `read`, with the two commonest cases copied straight into place.
  void read_into(Value& input, const Operand& operand) {
    if (operand.kind == Operand::Kind::none || operand.kind == Operand::Kind::immediate) {
      input = constant_value(operand.value);
    } else if (const Value* held = held_in(operand, 0); held && !operand.negated) {
      input = *held;
    } else {
      input = read(operand);
    }
  }

  Value read_address(const Memory& memory) {
    Value address = read(memory.base);
    if (memory.scale != 1) {
      address = multiply(m_lanes.patterns, address, constant_value(memory.scale));
    }
    if (memory.uniform.kind != Operand::Kind::none) {
      address = add(m_lanes.patterns, address, read(memory.uniform));
    }
    address.base += static_cast<std::uint32_t>(memory.offset);
    return address;
  }

  /// What `Inputs` has no room for, or unset.
  Value read_rest(const Instruction& instruction) {
    Value rest;
    const auto& sources = instruction.sources;
    const bool has_groups = (sources[0].count | sources[1].count | sources[2].count | sources[3].count) > 1;
    if (!has_groups && !is_in_a_file(sources[4]) && !is_in_a_file(sources[5]) && !is_in_a_file(sources[6])) {
      return rest;
    }
    const auto take = [&](const Operand& source, std::uint32_t first_part) {
      for (std::uint32_t part = first_part; part < source.count && is_in_a_file(source); ++part) {
        rest = opaque(std::array{rest, read_part(source, part)}, 0);
      }
    };
    for (const Operand& source : std::span(instruction.sources).first<k_kept_sources>()) {
      take(source, 1);
    }
    for (const Operand& source : std::span(instruction.sources).subspan<k_kept_sources>()) {
      take(source, 0);
    }
    return rest;
  }

  void write(const Operand& result, std::uint32_t part, const Value& value, Index at) {
    Value& held = m_state[m_slots[cell_of(result, part)]];
    if (value.kind == Value::Kind::unset) {
      held = unknown_value(stand_in(at, part));
    } else if (m_function.instructions[at].guarded()) {
      held = select(m_lanes.patterns, m_lanes.inputs[at].guard, value, held);
    } else {
      held = value;
    }
    if (is_in_a_uniform_file(result) && !held.is_uniform()) {
      Value uniform = uniform_value(stand_in(held.base, at), 0);
      inherit(uniform, held);
      held = uniform;
    }
    if (part > 1) {
      held.base = stand_in(held.base, part);
    }
    held.producer = at;
  }

  void write_results(const Outputs& outputs, Index at) {
    const Instruction& instruction = m_function.instructions[at];
    const Operation operation = instruction.operation;
    const bool is_test =
        operation == Operation::isetp || operation == Operation::fsetp || operation == Operation::plop3;
    for (const Operand& result : instruction.results) {
      const std::uint32_t count = is_in_a_file(result) ? result.count : 0;
      for (std::uint32_t part = 0; part < count; ++part) {
        const bool is_first = &result == instruction.results.data() && part == 0;
        const Value& value = is_a_predicate(result) && !is_test ? outputs.predicate
                             : is_first                         ? outputs.first
                                                                : outputs.second;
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

  void step_over(Index at, int depth) {
    const Instruction& instruction = m_function.instructions[at];
    Inputs& inputs = m_lanes.inputs[at];
    if (instruction.guarded()) {
      read_into(inputs.guard, instruction.guard);
    }
    for (std::size_t place = 0; place < k_kept_sources; ++place) {
      read_into(inputs.sources[place], instruction.sources[place]);
    }
    if (instruction.memory.space != Space::none) {
      inputs.address = read_address(instruction.memory);
    }
    if (is_float_arithmetic(instruction)) {
      // A short cut for what most hot loops are made of.
      Value& result = m_state[m_slots[cell_of(instruction.results[0], 0)]];
      result = opaque(std::span(inputs.sources).first<3>(), at);
      result.producer = at;
    } else if (std::ranges::any_of(instruction.results, is_in_a_file)) {
      const Operand& addend = instruction.sources[2];
      const Value high_addend = addend.count > 1 ? read_part(addend, 1) : constant_value(0);
      const Step step = {instruction, inputs, read_rest(instruction), high_addend, at, depth, m_code.arch};
      write_results(evaluate(m_lanes.patterns, step), at);
    }
    if (instruction.operation == Operation::call) {
      forget_after_call(at);
    }
  }

  void visit(Index block) {
    start_state(block);
    const int depth = depth_of_block(block);
    for (Index at = m_flow.blocks[block].first; at < m_flow.blocks[block].end; ++at) {
      step_over(at, depth);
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
