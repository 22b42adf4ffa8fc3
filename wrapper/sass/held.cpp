#include "sass/held.hpp"

#include "sass/origins.hpp"

#include <algorithm>
#include <tuple>

namespace kb::sass {

namespace {

bool builds_addresses(const Instruction& instruction) {
  const Operation operation = instruction.operation;
  return operation == Operation::iadd3 || operation == Operation::imad || operation == Operation::imad_wide ||
         operation == Operation::lea || operation == Operation::lea_hi || operation == Operation::shl;
}

/// What the result of each instruction is used for.
struct Uses {
  std::vector<bool> is_address;
  std::vector<bool> leads_to_address;
  std::vector<bool> adds_to_itself;
};

/// Calls `visit` with the origin of each register of the operand that has one.
template <class Visit>
void for_each_origin(const Operand& operand, const RegisterOrigins& origins, const Visit& visit) {
  for (std::size_t part = 0; operand.kind == Operand::Kind::reg && part < operand.count; ++part) {
    if (const Index origin = origins[operand.value + part]; origin != k_none) {
      visit(origin);
    }
  }
}

Uses find_uses(const Function& function, const Liveness& liveness,
               const std::vector<RegisterOrigins>& entering) {
  const auto count = static_cast<Index>(function.instructions.size());
  Uses uses{std::vector<bool>(count), std::vector<bool>(count), std::vector<bool>(count)};
  Graph inputs(count + 1); // The last node stands for all addresses.
  for (const Index block : function.flow.order) {
    RegisterOrigins origins = entering[block];
    for (Index index = function.flow.blocks[block].first; index < function.flow.blocks[block].end; ++index) {
      const Instruction& instruction = function.instructions[index];
      for_each_origin(instruction.memory.base, origins, [&](Index origin) {
        uses.is_address[origin] = true;
        inputs[count].push_back(origin);
      });
      if (builds_addresses(instruction)) {
        for (const Operand& source : instruction.sources) {
          for_each_origin(source, origins, [&](Index origin) { inputs[index].push_back(origin); });
        }
        const bool feeds_itself = std::ranges::count(inputs[index], index) > 0;
        uses.adds_to_itself[index] = feeds_itself && instruction.operation == Operation::iadd3;
      }
      step_origins(function, liveness, index, origins);
    }
  }
  for (const Index origin : reverse_postorder(inputs, count)) {
    if (origin != count) {
      uses.leads_to_address[origin] = true;
    }
  }
  return uses;
}

/// A sum of loaded integers also adds to itself, but not a constant.
bool has_fixed_step(const Instruction& addition) {
  return std::ranges::count(addition.sources, Operand::Kind::reg, &Operand::kind) == 1;
}

Held::Kind kind_of(const Function& function, Index origin, const Uses& uses) {
  if (origin == k_none) {
    return function.is_kernel ? Held::Kind::computed : Held::Kind::argument;
  }
  const Instruction& maker = function.instructions[origin];
  const Operand copied = copied_by(maker);
  const bool loads_parameter = maker.memory.space == Space::constant && maker.memory.bank == 0;
  if (uses.is_address[origin]) {
    return Held::Kind::address;
  }
  if (loads_parameter || (copied.kind == Operand::Kind::constant && copied.bank == 0)) {
    return Held::Kind::argument;
  }
  if (maker.operation == Operation::load || maker.operation == Operation::atomic) {
    return Held::Kind::loaded;
  }
  if (copied.kind == Operand::Kind::immediate || copied.kind == Operand::Kind::constant) {
    return Held::Kind::constant;
  }
  if (uses.adds_to_itself[origin] && (has_fixed_step(maker) || uses.leads_to_address[origin])) {
    return Held::Kind::counter;
  }
  return uses.leads_to_address[origin] ? Held::Kind::address : Held::Kind::computed;
}

/// The values that are live at one instruction, and how they relate to the loops around it.
class Peak {
public:
  Peak(const Function& function, const Liveness& liveness)
      : m_function(function), m_liveness(liveness), m_entering(find_origins(function, liveness)),
        m_uses(find_uses(function, liveness, m_entering)) {
    const Index block = function.flow.block_of[liveness.peak_at];
    m_origins = m_entering[block];
    for (Index index = function.flow.blocks[block].first; index < liveness.peak_at; ++index) {
      step_origins(function, liveness, index, m_origins);
    }
    // At a call, what is held is its arguments, not its results.
    if (function.instructions[liveness.peak_at].operation != Operation::call) {
      step_origins(function, liveness, liveness.peak_at, m_origins);
    }
  }

  Held describe(std::size_t number) const {
    if (number == k_stack_pointer) {
      return {.registers = 1, .kind = Held::Kind::stack_pointer};
    }
    const Index origin = m_origins[number];
    Held held{.registers = 1, .kind = kind_of(m_function, origin, m_uses)};
    held.line = m_function.lines.user_line(origin);
    set_span(origin, held);
    return held;
  }

private:
  void set_span(Index origin, Held& held) const {
    const Flow& flow = m_function.flow;
    Index outermost_without = k_none;
    Index loop = flow.loop_of(m_liveness.peak_at);
    for (; loop != k_none && (origin == k_none || !flow.holds(loop, flow.block_of[origin]));
         loop = flow.loops[loop].parent) {
      outermost_without = loop;
    }
    if (outermost_without != k_none) {
      held.span = Held::Span::before_loop;
      held.loop = line_of_loop(m_function, outermost_without);
    } else if (loop != k_none && reaches_header(origin, loop)) {
      held.span = Held::Span::carried;
      held.loop = line_of_loop(m_function, loop);
    }
  }

  bool reaches_header(Index origin, Index loop) const {
    const Index header = m_function.flow.loops[loop].header;
    for (std::size_t number = 0; number < k_register_count; ++number) {
      if (m_liveness.entering[header][number] && m_entering[header][number] == origin) {
        return true;
      }
    }
    return false;
  }

  const Function& m_function;
  const Liveness& m_liveness;
  std::vector<RegisterOrigins> m_entering;
  Uses m_uses;
  RegisterOrigins m_origins{};
};

void add_to_groups(Held held, std::vector<Held>& groups) {
  const auto same = std::ranges::find_if(groups, [&](const Held& group) {
    return group.kind == held.kind && group.span == held.span && group.line == held.line &&
           group.loop == held.loop;
  });
  if (same == groups.end()) {
    groups.push_back(std::move(held));
  } else {
    same->registers += held.registers;
  }
}

} // namespace

std::string_view name_of(Held::Kind kind) {
  constexpr std::array<std::string_view, 8> names{"loaded",   "computed", "address",       "loop counter",
                                                  "argument", "constant", "stack pointer", "callee"};
  return names[static_cast<std::size_t>(kind)];
}

std::vector<Held> find_held(const Code& code, const Liveness& liveness) {
  const Function& function = code.functions.front();
  const Peak peak(function, liveness);
  std::vector<Held> groups;
  for (std::size_t number = 0; number < k_register_count; ++number) {
    if (liveness.at_peak[number]) {
      add_to_groups(peak.describe(number), groups);
    }
  }
  const auto call = std::ranges::find(function.calls, liveness.peak_at, &Call::instruction);
  const int in_callee = liveness.peak - static_cast<int>(liveness.at_peak.count());
  if (call != function.calls.end() && in_callee > 0) {
    groups.push_back({.registers = in_callee,
                      .kind = Held::Kind::callee,
                      .line = function.lines.user_line(liveness.peak_at),
                      .callee = call->name});
  }
  std::ranges::sort(groups, {}, [](const Held& held) {
    return std::tuple(-held.registers, held.kind, held.line ? held.line->line : 0, held.span);
  });
  return groups;
}

} // namespace kb::sass
