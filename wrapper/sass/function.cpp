#include "sass/function.hpp"

#include "sass/decoder.hpp"

#include <algorithm>

namespace kb::sass {

namespace {

template <class Range>
std::string_view name_at(const Range& sorted, std::uint64_t offset) {
  const auto found =
      std::ranges::lower_bound(sorted, offset, {}, [](const auto& item) { return item.offset; });
  return found != sorted.end() && found->offset == offset ? found->name : std::string_view();
}

std::uint64_t offset_of(const Function& function, std::size_t instruction) {
  return function.offset + instruction * k_instruction_size;
}

/// A section ends in a branch to itself, and then NOPs.
void drop_padding(Function& function) {
  std::vector<Instruction>& instructions = function.instructions;
  while (!instructions.empty() && instructions.back().operation == Operation::nop) {
    instructions.pop_back();
  }
  if (instructions.size() > 1 && instructions.back().operation == Operation::branch &&
      !instructions.back().conditional &&
      static_cast<std::uint64_t>(instructions.back().target) ==
          offset_of(function, instructions.size() - 1)) {
    instructions.pop_back();
  }
}

/// ptxas leaves long loops by a CALL to a label of the same function.
void settle_call(const Section& section, Function& function, Index index) {
  Instruction& call = function.instructions[index];
  const auto target = static_cast<std::uint64_t>(call.target);
  if (!name_at(section.external_calls, offset_of(function, index)).empty()) {
    call.has_target = false;
  } else if (call.has_target && target > function.offset &&
             target - function.offset < function.bytes.size()) {
    call.operation = Operation::branch;
  }
}

/// printf, assert and malloc are called through a pointer that is loaded from a fixed place.
std::string_view pointed_at(const Section& section, const Function& function, Index call) {
  const Index loader = nearby_writer(function, call, function.instructions[call].sources[1]);
  if (loader == k_none) {
    return {};
  }
  const Memory& memory = function.instructions[loader].memory;
  if (memory.space != Space::constant || memory.bank != k_address_bank) {
    return {};
  }
  Operand base = Encoding::immediate(0);
  if (memory.base.kind != Operand::Kind::none) {
    const Index writer = nearby_writer(function, loader, memory.base);
    base = writer == k_none ? Operand() : copied_by(function.instructions[writer]);
  }
  const std::uint32_t place = base.value + static_cast<std::uint32_t>(memory.offset);
  return base.kind == Operand::Kind::immediate ? name_at(section.addresses, place) : std::string_view();
}

std::string_view callee_name(const Section& section, const Function& function, Index index) {
  const Instruction& call = function.instructions[index];
  if (call.has_target) {
    return name_at(section.symbols, static_cast<std::uint64_t>(call.target));
  }
  return call.sources[1].kind == Operand::Kind::reg
             ? pointed_at(section, function, index)
             : name_at(section.external_calls, offset_of(function, index));
}

} // namespace

Function read_function(const Section& section, const Section::Symbol& symbol) {
  Function function{.name = std::string(symbol.name), .offset = symbol.offset, .internal = symbol.internal};
  function.is_kernel = symbol.is_kernel;
  function.embedded = symbol.offset != 0;
  function.bytes =
      section.code.substr(std::min<std::uint64_t>(symbol.offset, section.code.size()), symbol.size);

  const Decoder decoder(section.arch);
  const std::size_t count = function.bytes.size() / k_instruction_size;
  bool all_known = true;
  bool jumps_known = can_decode(section.arch);
  std::vector<Index> calls;
  function.instructions.reserve(count);
  for (Index index = 0; index < count; ++index) {
    const std::uint64_t offset = offset_of(function, index);
    const Instruction& instruction = function.instructions.emplace_back(decoder.decode(section.code, offset));
    if (!instruction.known()) {
      all_known = false;
      jumps_known &= !Decoder::may_jump(section.code, offset);
    } else if (instruction.operation == Operation::call) {
      settle_call(section, function, index);
      calls.push_back(index);
    }
  }
  drop_padding(function);
  function.flow = find_flow(function.instructions, function.offset, section.jump_tables);
  function.flow.complete &= jumps_known;
  function.understood = all_known && function.flow.complete && !function.instructions.empty();
  for (const Index index : calls) {
    if (index < function.instructions.size() && function.instructions[index].operation == Operation::call) {
      function.calls.push_back({index, std::string(callee_name(section, function, index))});
    }
  }
  return function;
}

Index nearby_writer(const Function& function, Index index, const Operand& operand) {
  constexpr Index reach = 256;
  const Index first = function.flow.blocks[function.flow.block_of[index]].first;
  for (Index writer = index; writer > first && index - writer < reach;) {
    const Operand& result = function.instructions[--writer].results[0];
    if (result.kind == operand.kind && operand.value - result.value < result.count) {
      return writer;
    }
  }
  return k_none;
}

// That is the line of the last jump back to the header.
std::optional<Location> line_of_loop(const Function& function, Index loop) {
  const Flow& flow = function.flow;
  const Block& header = flow.blocks[flow.loops[loop].header];
  for (auto from = header.predecessors.rbegin(); from != header.predecessors.rend(); ++from) {
    if (flow.holds(loop, *from)) {
      return function.lines.user_line(flow.blocks[*from].end - 1);
    }
  }
  return std::nullopt;
}

bool same_code(const Code& one, const Code& other) {
  return one.arch == other.arch &&
         std::ranges::equal(one.functions, other.functions, {}, &Function::bytes, &Function::bytes);
}

} // namespace kb::sass
