#include "timing/outline.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb::timing {

namespace {

void note_constant(unsigned bank, std::uint32_t offset, std::uint32_t words, Outline& outline) {
  const std::uint32_t first = (offset - sass::offset_of_extents(outline.code.arch)) / 4;
  for (std::uint32_t axis = first; bank == 0 && axis < std::min(first + words, 3U); ++axis) {
    outline.reads_block_size[axis] = true;
  }
}

void note_operand(const Operand& operand, Outline& outline) {
  const std::size_t end = operand.value + operand.count;
  if (operand.kind == Operand::Kind::reg) {
    outline.registers = std::max(outline.registers, end);
  } else if (operand.kind == Operand::Kind::uniform_reg) {
    outline.uniform_registers = std::max(outline.uniform_registers, end);
  } else if (operand.kind == Operand::Kind::constant) {
    note_constant(operand.bank, operand.value, operand.count, outline);
  } else if (operand.kind == Operand::Kind::special) {
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      outline.reads_thread[axis] |=
          operand.value == static_cast<std::uint32_t>(sass::Special::thread_x) + axis;
      outline.reads_block[axis] |= operand.value == static_cast<std::uint32_t>(sass::Special::block_x) + axis;
    }
  }
}

void find_failures(const sass::Function& function, FunctionOutline& outline) {
  const sass::Flow& flow = function.flow;
  outline.fails.resize(flow.blocks.size());
  outline.reports.resize(flow.blocks.size());
  for (const sass::Call& call : function.calls) {
    if (kind_of(call.name) == Callee::report && !function.instructions[call.instruction].guarded()) {
      (call.name == "vprintf" ? outline.reports : outline.fails)[flow.block_of[call.instruction]] = true;
    }
  }
  for (auto index = flow.order.rbegin(); index != flow.order.rend(); ++index) {
    const sass::Block& block = flow.blocks[*index];
    const Instruction& last = function.instructions[block.end - 1];
    const bool traps = last.operation == Operation::trap && !last.conditional;
    const bool leads_to_failure =
        block.successors.size() == 1 && !last.conditional && outline.fails[block.successors[0]];
    outline.fails[*index] = outline.fails[*index] || traps || leads_to_failure;
    outline.reports[*index] = outline.reports[*index] || outline.fails[*index];
  }
}

void describe_loop(const sass::Function& function, Index index, LoopOutline& loop) {
  bool watches = false;
  bool works = false;
  for (const Index step : loop.steps) {
    const sass::Block& block = function.flow.blocks[step];
    loop.is_innermost &= block.loop == index;
    for (Index at = block.first; at < block.end && block.loop == index; ++at) {
      const Instruction& instruction = function.instructions[at];
      const Operation operation = instruction.operation;
      loop.size += 1;
      loop.has_barrier |= operation == Operation::barrier;
      loop.retries |= operation == Operation::atomic && instruction.atomic == sass::Atomic::compare;
      watches |= (operation == Operation::load && instruction.memory.strong) ||
                 operation == Operation::await_arrival;
      works |= operation == Operation::store || operation == Operation::iadd3 ||
               operation == Operation::copy || instruction.pipe == sass::Pipe::fp32 ||
               operation == Operation::mma;
    }
  }
  loop.retries &= loop.is_innermost;
  loop.polls = watches && !works && loop.is_innermost;
}

void add_function(const sass::Function& function, Outline& outline) {
  FunctionOutline& own = outline.functions.emplace_back();
  own.first_site = static_cast<Index>(outline.instructions.size());
  own.first_loop = static_cast<Index>(outline.loops.size());
  for (const Instruction& instruction : function.instructions) {
    outline.instructions.push_back(&instruction);
    const auto note = [&](const Operand& operand) { note_operand(operand, outline); };
    std::ranges::for_each(instruction.results, note);
    sass::for_each_input(instruction, note);
    if (const sass::Memory& memory = instruction.memory; memory.space == Space::constant) {
      note_constant(memory.bank, static_cast<std::uint32_t>(memory.offset), memory.bytes / 4U, outline);
    }
  }
  const sass::Flow& flow = function.flow;
  outline.loops.resize(own.first_loop + flow.loops.size());
  const auto steps_of = [&](Index loop) -> std::vector<Index>& {
    return loop == k_none ? own.steps : outline.loops[own.first_loop + loop].steps;
  };
  for (const Index block : flow.order) {
    Index loop = flow.blocks[block].loop;
    steps_of(loop).push_back(block);
    while (loop != k_none && flow.loops[loop].header == block) {
      loop = flow.loops[loop].parent;
      steps_of(loop).push_back(block);
    }
  }
  for (Index loop = 0; loop < flow.loops.size(); ++loop) {
    describe_loop(function, loop, outline.loops[own.first_loop + loop]);
  }
  find_failures(function, own);
}

} // namespace

Callee kind_of(std::string_view name) {
  if (name.empty()) {
    return Callee::pointer;
  }
  if (name == "vprintf" || name == "__assertfail") {
    return Callee::report;
  }
  if (name == "malloc" || name == "free") {
    return Callee::heap;
  }
  if (!contains(name, "__cuda_") && !contains(name, "__internal_")) {
    return Callee::user;
  }
  if (contains(name, "slowpath") || contains(name, "mediumpath") || name.ends_with("_full")) {
    return Callee::slow_path;
  }
  const bool divides = contains(name, "_div_") || contains(name, "_rem_");
  return divides && !contains(name, "_f64") ? Callee::division : Callee::routine;
}

const sass::Call* call_at(const sass::Function& function, Index at) {
  const auto call = std::ranges::lower_bound(function.calls, at, {}, &sass::Call::instruction);
  return call != function.calls.end() && call->instruction == at ? &*call : nullptr;
}

Outline::Outline(const sass::Code& kernel) : code(kernel) {
  for (const sass::Function& function : code.functions) {
    add_function(function, *this);
  }
}

} // namespace kb::timing
