#pragma once

#include "sass/function.hpp"

#include <algorithm>
#include <functional>

// Kernels sketched as decoded instructions, in the shapes that ptxas gives them. Each result gets a new
// register unless one is named.

namespace kb::test {

class Sketch {
public:
  using Operand = sass::Operand;
  using Instruction = sass::Instruction;
  using Operation = sass::Operation;
  using Category = sass::Category;
  using Space = sass::Space;
  using Body = std::function<void()>;

  static Operand number(std::uint32_t value) { return {.kind = Operand::Kind::immediate, .value = value}; }
  static Operand parameter(std::uint32_t place) {
    return {.kind = Operand::Kind::constant, .value = 0x210 + 8 * place};
  }
  static Operand block_width() { return {.kind = Operand::Kind::constant, .value = 0}; }
  static Operand negated(Operand operand) {
    operand.negated = !operand.negated;
    return operand;
  }

  Instruction& last() { return m_instructions.back(); }
  sass::Index next_place() const { return static_cast<sass::Index>(m_instructions.size()); }

  Operand emit(const char* mnemonic, Operation operation, Category category,
               std::initializer_list<Operand> sources, std::optional<Operand> result = std::nullopt) {
    Instruction instruction = {.mnemonic = mnemonic, .operation = operation, .category = category};
    instruction.pipe = pipe_for(operation, category);
    std::ranges::copy(sources, instruction.sources.begin());
    instruction.results[0] =
        result.value_or(Operand{.kind = Operand::Kind::reg, .value = 2 + 4 * (m_registers++ % 63)});
    m_instructions.push_back(instruction);
    return instruction.results[0];
  }

  Operand special(sass::Special which) {
    return emit("S2R", Operation::s2r, Category::move,
                {{.kind = Operand::Kind::special, .value = static_cast<std::uint32_t>(which)}});
  }
  Operand thread() { return special(sass::Special::thread_x); }
  Operand grid_index() { return multiply(special(sass::Special::block_x), block_width(), thread()); }

  Operand copy(Operand from, std::optional<Operand> to = std::nullopt) {
    return emit("MOV", Operation::mov, Category::move, {from}, to);
  }
  Operand add(Operand a, Operand b, std::optional<Operand> to = std::nullopt) {
    return emit("IADD3", Operation::iadd3, Category::integer, {a, b, number(0)}, to);
  }
  Operand multiply(Operand a, Operand b, Operand c = number(0)) {
    return emit("IMAD", Operation::imad, Category::integer, {a, b, c});
  }
  Operand logic(std::uint8_t table, Operand a, Operand b) {
    const Operand result = emit("LOP3", Operation::lop3, Category::integer, {a, b, number(0)});
    last().table = table;
    return result;
  }
  Operand mask(Operand a, std::uint32_t bits) { return logic(0xc0, a, number(bits)); }
  Operand shift_right(Operand a, std::uint32_t by) {
    const Operand result = emit("SHF", Operation::shr, Category::integer, {number(0), number(by), a});
    last().high = true;
    return result;
  }

  Operand test(sass::Comparison comparison, Operand a, Operand b, Operation operation = Operation::isetp) {
    const Operand predicate = {.kind = Operand::Kind::predicate, .value = m_predicates++ % 7};
    emit("ISETP", operation, Category::integer, {a, b, number(1)}, predicate);
    last().comparison = comparison;
    return predicate;
  }

  /// `count` multiply-adds onto `x`.
  void work(Operand x, int count, Category category = Category::fp32) {
    for (int done = 0; done < count; ++done) {
      emit("FFMA", Operation::ffma, category, {x, x, x}, x);
    }
  }

  Operand element(std::uint32_t pointer, Operand index, std::uint32_t size = 4) {
    return multiply(index, number(size), parameter(pointer));
  }
  Operand load(Operand address, Space space = Space::global, std::uint8_t bytes = 4,
               std::int32_t offset = 0) {
    const Operand result = emit("LD", Operation::load, Category::global_memory, {});
    last().memory = {.space = space, .bytes = bytes, .offset = offset, .base = address};
    return result;
  }
  void store(Operand address, Operand value, Space space = Space::global,
             Operation operation = Operation::store) {
    emit("ST", operation, Category::global_memory, {value}, Operand());
    last().memory = {.space = space, .bytes = 4, .base = address};
  }
  void barrier() { emit("BAR", Operation::barrier, Category::barrier, {}, Operand()); }
  void call(std::string name) {
    m_calls.push_back({next_place(), std::move(name)});
    emit("CALL", Operation::call, Category::control, {}, Operand());
  }

  /// Counts from zero to `bound`, and hands the counter to `body`.
  void loop(std::uint32_t step, const std::function<void(Operand)>& body, Operand bound = parameter(3)) {
    const Operand counter = copy(number(0));
    const sass::Index top = next_place();
    body(counter);
    add(counter, number(step), counter);
    const sass::Index back = branch(test(sass::Comparison::lt, counter, bound));
    aim(back, top);
  }

  void when(Operand condition, const Body& then, const Body& otherwise = {}) {
    sass::Index skip = branch(negated(condition));
    then();
    if (otherwise) {
      const sass::Index past = branch({});
      aim(skip, next_place());
      otherwise();
      skip = past;
    }
    aim(skip, next_place());
  }

  /// Ends the kernel.
  sass::Code code(int arch = 90) {
    emit("EXIT", Operation::exit, Category::control, {}, Operand());
    sass::Function function = {
        .name = "work", .instructions = m_instructions, .calls = m_calls, .understood = true};
    function.flow = sass::find_flow(function.instructions, 0, {});
    return {arch, {function}, {{0x210, 8}, {0x218, 8}, {0x220, 8}, {0x228, 4}}};
  }

  sass::Index branch(Operand guard) {
    emit("BRA", Operation::branch, Category::control, {}, Operand());
    last().guard = guard;
    last().conditional = last().guarded();
    last().has_target = true;
    return next_place() - 1;
  }
  void aim(sass::Index jump, sass::Index target) {
    m_instructions[jump].target = std::int64_t{target} * std::int64_t{sass::k_instruction_size};
  }

private:
  static sass::Pipe pipe_for(Operation operation, Category category) {
    using sass::Pipe;
    if (category == Category::conversion || operation == Operation::check_division) {
      return Pipe::special;
    }
    return category == Category::fp64 ? Pipe::fp64 : category == Category::tensor ? Pipe::tensor : Pipe::none;
  }

  std::vector<Instruction> m_instructions;
  std::vector<sass::Call> m_calls;
  std::uint32_t m_registers = 0;
  std::uint32_t m_predicates = 0;
};

} // namespace kb::test
