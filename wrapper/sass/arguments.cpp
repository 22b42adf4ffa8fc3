#include "sass/arguments.hpp"

#include "sass/liveness.hpp"

#include <algorithm>
#include <map>

namespace kb::sass {

namespace {

using ArgumentSet = std::uint64_t; ///< A bit for each parameter.
constexpr std::size_t k_most_arguments = 64;

/// A constant factor above this is part of a hash, not the size of an element or a tile.
constexpr std::int64_t k_largest_element = 1 << 20;

/// What a value differs by.
enum class Varies : std::uint8_t { never, by_block, by_thread, by_data };

/// How a value depends on the arguments.
struct Dependence {
  ArgumentSet any = 0;
  ArgumentSet plain = 0;   ///< Through sums, products and the like. For a predicate: those that it compares.
  ArgumentSet scaling = 0; ///< As a factor, or as a step that a loop adds.
  ArgumentSet scrambled = 0; ///< Through what hashes and ciphers do.
  Varies varies = Varies::never;
  bool has_large_constant = false;

  void join(const Dependence& other) {
    any |= other.any;
    plain |= other.plain;
    scaling |= other.scaling;
    scrambled |= other.scrambled;
    varies = std::max(varies, other.varies);
    has_large_constant = has_large_constant || other.has_large_constant;
  }
  bool is_constant() const { return any == 0 && varies == Varies::never; }
  /// The arguments, if the value is made of nothing else.
  ArgumentSet alone() const { return varies == Varies::never ? plain : 0; }
  bool operator==(const Dependence&) const = default;
};

/// By register. One that is not listed depends on nothing.
using Dependences = std::map<std::pair<Operand::Kind, std::uint32_t>, Dependence>;

class ArgumentTracer {
public:
  ArgumentTracer(const Code& code, const Liveness& liveness)
      : m_code(code), m_function(code.functions[0]), m_liveness(liveness) {}

  void trace();
  ArgumentUse use_of(std::size_t parameter) const;

private:
  ArgumentSet arguments_at(std::uint32_t offset, std::uint32_t bytes) const;
  Dependence read(const Operand& operand) const;
  Dependence read_all(const Instruction& instruction) const;
  void write(const Instruction& instruction, const Dependence& value, const Dependence& predicate);

  void step(Index index);
  Dependence compute(const Instruction& instruction, bool is_in_loop);
  Dependence scramble(Dependence value, ArgumentSet arguments);
  Dependence multiply(const Instruction& instruction, Dependence result);
  Dependence compare(const Instruction& instruction, Dependence result);
  Dependence access(const Instruction& instruction, Dependence inputs);
  void call(Index index);
  bool leaves_loop(Index index) const;
  void note_result(const Dependence& value);

  const Code& m_code;
  const Function& m_function;
  const Liveness& m_liveness;
  Dependences m_now;
  /// What the instructions just before have written under the same guard as this one, which sees nothing
  /// older.
  Dependences m_under_guard;
  bool m_is_settled = false; ///< Until then a counter may look like a constant, so no use is noted.
  ArgumentSet m_shapes = 0;
  ArgumentSet m_tested = 0;
  ArgumentSet m_results = 0; ///< They meet the data, or get into what the kernel stores.
  ArgumentSet m_secrets = 0; ///< They are scrambled into a stored value or an address.
};

/// The result of an operation that hides the size of its inputs.
Dependence blurred(Dependence value) {
  value.plain = value.scaling = 0;
  return value;
}

/// An index that a bound has gone into may be hashed too, so only arguments on their own count as scrambled.
Dependence ArgumentTracer::scramble(Dependence value, ArgumentSet arguments) {
  m_results |= m_is_settled ? value.any : 0;
  value.scrambled |= arguments;
  value.varies = Varies::by_data;
  return blurred(value);
}

bool is_exclusive_or(std::uint8_t table) {
  constexpr std::uint8_t k_tables[] = {0x3c, 0x5a, 0x66, 0x96, 0x78, 0x6c, 0x6a, 0x28, 0x48, 0x60};
  return std::ranges::count(k_tables, table) + std::ranges::count(k_tables, 0xff - table) > 0;
}

bool is_predicate(const Operand& operand) {
  return operand.kind == Operand::Kind::predicate || operand.kind == Operand::Kind::uniform_predicate;
}

ArgumentSet ArgumentTracer::arguments_at(std::uint32_t offset, std::uint32_t bytes) const {
  ArgumentSet found = 0;
  for (std::size_t i = 0; i < std::min(m_code.parameters.size(), k_most_arguments); ++i) {
    const Parameter& parameter = m_code.parameters[i];
    if (offset < parameter.offset + parameter.size && parameter.offset < offset + bytes) {
      found |= ArgumentSet{1} << i;
    }
  }
  return found;
}

Dependence ArgumentTracer::read(const Operand& operand) const {
  if (operand.kind == Operand::Kind::constant) {
    const ArgumentSet found = operand.bank == 0 ? arguments_at(operand.value, 4 * operand.count) : 0;
    return {.any = found, .plain = found};
  }
  if (operand.kind == Operand::Kind::immediate) {
    return {.has_large_constant =
                std::abs(std::int64_t{static_cast<std::int32_t>(operand.value)}) > k_largest_element};
  }
  if (operand.kind == Operand::Kind::special) {
    const auto name = static_cast<Special>(operand.value);
    const bool is_block = name >= Special::block_x && name <= Special::block_z;
    return {.varies = is_block                    ? Varies::by_block
                      : name <= Special::thread_z ? Varies::by_thread
                                                  : Varies::by_data};
  }
  Dependence value;
  for (std::uint32_t part = 0; part < operand.count; ++part) {
    const std::pair place(operand.kind, operand.value + part);
    const Dependences& values = m_under_guard.contains(place) ? m_under_guard : m_now;
    if (const auto known = values.find(place); known != values.end()) {
      value.join(known->second);
    }
  }
  return value;
}

/// A predicate that picks among values gives none of them its arguments.
Dependence ArgumentTracer::read_all(const Instruction& instruction) const {
  Dependence inputs;
  for (const Operand& source : instruction.sources) {
    inputs.join(is_predicate(source) ? Dependence() : read(source));
  }
  return inputs;
}

void ArgumentTracer::write(const Instruction& instruction, const Dependence& value,
                           const Dependence& predicate) {
  const Memory& memory = instruction.memory;
  const Operand copied = copied_by(instruction);
  for (const Operand& result : instruction.results) {
    for (std::uint32_t part = 0; result.kind != Operand::Kind::none && part < result.count; ++part) {
      Dependence made = is_predicate(result) ? predicate : value;
      // One wide load can fetch several arguments, each into a register of its own.
      if (memory.space == Space::constant && memory.bank == 0 && made.varies == Varies::never) {
        made.any = made.plain =
            arguments_at(memory.offset + 4 * part, std::min<std::uint32_t>(memory.bytes, 4));
      } else if (copied.count == result.count && result.count > 1) {
        const std::uint32_t width = copied.kind == Operand::Kind::constant ? 4 : 1;
        made = read({.kind = copied.kind, .bank = copied.bank, .value = copied.value + width * part});
      }
      const std::pair place(result.kind, result.value + part);
      if (instruction.guarded()) {
        m_under_guard[place] = made;
        made.join(m_now[place]);
      }
      m_now[place] = made;
    }
  }
}

Dependence ArgumentTracer::multiply(const Instruction& instruction, Dependence result) {
  for (const std::size_t side : {0, 1}) {
    const Dependence factor = read(instruction.sources[side]);
    const Dependence other = read(instruction.sources[1 - side]);
    if (!factor.is_constant()) {
      result.scaling |= other.alone();
    } else if (factor.has_large_constant) {
      // A wide product with such a number is also how to divide by a constant.
      return instruction.operation == Operation::imad ? scramble(result, other.alone()) : blurred(result);
    }
  }
  return result;
}

/// The side that varies less is the limit of the other.
Dependence ArgumentTracer::compare(const Instruction& instruction, Dependence result) {
  Dependence limit = read(instruction.sources[0]);
  Dependence index = read(instruction.sources[1]);
  if (limit.varies > index.varies) {
    std::swap(limit, index);
  }
  const bool is_ordered =
      instruction.comparison != Comparison::eq && instruction.comparison != Comparison::ne;
  const bool has_limit = limit.varies < index.varies && limit.plain != 0;
  result.plain = result.varies == Varies::by_data ? 0 : has_limit ? limit.plain : result.plain;
  if (m_is_settled) {
    m_shapes |= has_limit && is_ordered ? result.plain : 0;
    m_results |= result.varies == Varies::by_data ? result.any : 0;
    const bool is_with_constant = limit.any == 0 || index.any == 0;
    m_tested |= result.varies == Varies::never && is_with_constant ? result.any : 0;
  }
  return result;
}

void ArgumentTracer::note_result(const Dependence& value) {
  m_results |= value.any;
  m_secrets |= value.scrambled;
}

Dependence ArgumentTracer::access(const Instruction& instruction, Dependence inputs) {
  const Memory& memory = instruction.memory;
  if (memory.space == Space::constant && memory.base.kind == Operand::Kind::none &&
      memory.uniform.kind == Operand::Kind::none) {
    return {};
  }
  Dependence address = read(memory.base);
  address.join(read(memory.uniform));
  if (m_is_settled) {
    m_shapes |= address.scaling;
    note_result(address);
    note_result(inputs);
  }
  return {.varies = Varies::by_data};
}

Dependence ArgumentTracer::compute(const Instruction& instruction, bool is_in_loop) {
  Dependence result = read_all(instruction);
  const Dependence a = read(instruction.sources[0]);
  const Dependence b = read(instruction.sources[1]);
  const Dependence c = read(instruction.sources[2]);
  // What a loop adds to a sum that has it already is that sum's step.
  const ArgumentSet steps = is_in_loop ? (a.plain & b.plain) | ((a.plain | b.plain) & c.plain) : 0;
  switch (instruction.operation) {
  case Operation::mov:
  case Operation::sel:
  case Operation::s2r:
  case Operation::shl:
  case Operation::iabs:
  case Operation::imnmx:
    return result;
  case Operation::iadd3:
  case Operation::lea:
  case Operation::lea_hi:
    result.scaling |= steps & (a.alone() | b.alone() | c.alone());
    return result;
  case Operation::imad:
  case Operation::imad_wide:
    result.scaling |= steps & (a.alone() | b.alone());
    return multiply(instruction, result);
  case Operation::imad_hi: // Part of a division. The remainder of a product, as in (i * k) % n, is a hash.
    result.scrambled |=
        (a.varies == Varies::never ? 0 : a.scaling) | (b.varies == Varies::never ? 0 : b.scaling);
    return blurred(result);
  case Operation::shr: { // A loop that shifts a number away is taking its bits one by one, as of an exponent.
    const bool is_sign = instruction.sources[1] == Operand{.kind = Operand::Kind::immediate, .value = 31};
    m_secrets |= is_in_loop && !is_sign && m_is_settled ? a.alone() | c.alone() : 0;
    result.scaling = is_sign ? result.scaling : 0;
    return result;
  }
  case Operation::lop3:
    if (is_exclusive_or(instruction.table)) {
      return scramble(result, a.alone() | b.alone() | c.alone());
    }
    [[fallthrough]];
  case Operation::prmt:
    result.plain = result.alone();
    result.scaling = 0;
    return result;
  case Operation::isetp:
    return compare(instruction, result);
  default:
    return instruction.memory.space == Space::none ? blurred(result) : access(instruction, result);
  }
}

/// The compiler's own routines only divide and the like. Any other may do anything with what it can see.
void ArgumentTracer::call(Index index) {
  const auto found = std::ranges::lower_bound(m_function.calls, index, {}, &Call::instruction);
  const bool is_internal = found->callee != k_none && m_code.functions[found->callee].internal;
  for (const auto& [where, value] : m_now) {
    m_results |= is_internal || !m_is_settled ? 0 : value.any;
  }
  const RegisterSet& overwritten = m_liveness.overwritten[found - m_function.calls.begin()];
  Dependence result{.varies = Varies::by_data};
  for (std::uint32_t number = 0; number < k_register_count; ++number) {
    result.join(overwritten[number] ? blurred(read({.kind = Operand::Kind::reg, .value = number}))
                                    : Dependence());
  }
  for (std::uint32_t number = 0; number < k_register_count; ++number) {
    if (overwritten[number]) {
      m_now[{Operand::Kind::reg, number}] = result;
    }
  }
}

bool ArgumentTracer::leaves_loop(Index index) const {
  const Flow& flow = m_function.flow;
  const Block& block = flow.blocks[flow.block_of[index]];
  const auto is_outside = [&](Index next) { return !flow.holds(block.loop, next); };
  return block.loop != k_none && (m_function.instructions[index].operation == Operation::exit ||
                                  std::ranges::any_of(block.successors, is_outside));
}

void ArgumentTracer::step(Index index) {
  const Instruction& instruction = m_function.instructions[index];
  const bool continues_guard = index > m_function.flow.blocks[m_function.flow.block_of[index]].first &&
                               m_function.instructions[index - 1].guard == instruction.guard;
  if (!continues_guard) {
    m_under_guard.clear();
  }
  Dependence condition;
  for (const Operand& source : instruction.sources) {
    condition.join(is_predicate(source) ? read(source) : Dependence());
  }
  if (instruction.operation == Operation::call) {
    call(index);
  } else if (instruction.operation == Operation::branch || instruction.operation == Operation::exit) {
    condition.join(read(instruction.guard));
    m_shapes |= m_is_settled && leaves_loop(index) ? condition.plain : 0;
  } else {
    const Dependence value = compute(instruction, m_function.flow.loop_of(index) != k_none);
    const bool tests_bits =
        instruction.operation == Operation::lop3 && std::ranges::any_of(instruction.results, is_predicate);
    m_tested |= m_is_settled && tests_bits ? value.alone() : 0;
    condition.join(instruction.operation == Operation::isetp ? value : Dependence());
    write(instruction, value, condition);
  }
}

void ArgumentTracer::trace() {
  const Flow& flow = m_function.flow;
  std::vector<Dependences> entering(flow.blocks.size());
  std::vector<bool> is_stale(flow.blocks.size(), true);
  const auto run = [&](Index block) {
    m_now = entering[block];
    for (Index index = flow.blocks[block].first; index < flow.blocks[block].end; ++index) {
      step(index);
    }
  };
  const auto pass_on = [&](Index successor) {
    for (const auto& [where, value] : m_now) {
      Dependence& there = entering[successor][where];
      const Dependence before = there;
      there.join(value);
      is_stale[successor] = is_stale[successor] || there != before;
    }
  };
  while (std::ranges::any_of(flow.order, [&](Index block) { return is_stale[block]; })) {
    for (const Index block : flow.order) {
      if (is_stale[block]) {
        is_stale[block] = false;
        run(block);
        std::ranges::for_each(flow.blocks[block].successors, pass_on);
      }
    }
  }
  m_is_settled = true;
  std::ranges::for_each(flow.order, run);
}

ArgumentUse ArgumentTracer::use_of(std::size_t parameter) const {
  const ArgumentSet bit = parameter < k_most_arguments ? ArgumentSet{1} << parameter : 0;
  if ((m_shapes & ~m_secrets & bit) != 0) {
    return ArgumentUse::shape;
  }
  return (m_tested & ~m_secrets & ~m_results & bit) != 0 ? ArgumentUse::flag : ArgumentUse::other;
}

} // namespace

std::vector<ArgumentUse> find_argument_uses(const Code& code) {
  std::vector<ArgumentUse> uses(code.parameters.size(), ArgumentUse::other);
  if (const std::optional<Liveness> liveness = find_liveness(code)) {
    ArgumentTracer tracer(code, *liveness);
    tracer.trace();
    for (std::size_t i = 0; i < uses.size(); ++i) {
      uses[i] = tracer.use_of(i);
    }
  }
  return uses;
}

} // namespace kb::sass
