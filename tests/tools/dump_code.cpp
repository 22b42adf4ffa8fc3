// Prints what the decoder makes of a binary, for tests/scenarios/test_machine_code.py to compare with
// nvdisasm.
//
//   dump-code FILE          one line for each function, loop, call and instruction, with fields split by tabs
//   dump-code --once FILE   only reads, decodes and finds the live registers, for the benchmark

#include "binary/code.hpp"
#include "sass/held.hpp"
#include "sys/error.hpp"

#include <fmt/format.h>

namespace {

using namespace kb::sass;

/// As in "-R4:2", a negated pair.
std::string text_of(const Operand& operand) {
  const char* sign = operand.negated ? "-" : "";
  switch (operand.kind) {
  case Operand::Kind::reg:
    return fmt::format("{}R{}:{}", sign, operand.value, operand.count);
  case Operand::Kind::uniform_reg:
    return fmt::format("{}UR{}:{}", sign, operand.value, operand.count);
  case Operand::Kind::predicate:
    return fmt::format("{}P{}:{}", sign, operand.value, operand.count);
  case Operand::Kind::uniform_predicate:
    return fmt::format("{}UP{}:{}", sign, operand.value, operand.count);
  case Operand::Kind::immediate:
    return fmt::format("{:#x}", operand.value);
  case Operand::Kind::constant:
    return fmt::format("{}c[{:#x}][{:#x}]", sign, operand.bank, operand.value);
  case Operand::Kind::special:
    return fmt::format("SR{:#x}", operand.value);
  default:
    return "";
  }
}

std::string text_of(std::span<const Operand> operands) {
  std::string text;
  for (const Operand& operand : operands) {
    if (operand.kind != Operand::Kind::none) {
      text += text_of(operand) + ' ';
    }
  }
  return text;
}

template <class Enum>
const char* word_for(Enum value, std::initializer_list<const char*> words) {
  return words.begin()[static_cast<std::size_t>(value)];
}

std::string text_of(const Memory& memory) {
  return fmt::format(
      "{},{},{},{},{},{},{},{}",
      word_for(memory.space, {"", "global", "shared", "local", "constant", "generic", "texture"}),
      memory.bytes, text_of(memory.base), memory.scale, text_of(memory.uniform), memory.offset, memory.bank,
      text_of(memory.descriptor));
}

std::string text_of(Type type) {
  return word_for(type, {"none", "i8", "i16", "i32", "i64", "narrow", "f32", "f64"});
}

/// The modifiers that the instruction's fields stand for, spelt as nvdisasm does.
std::string modifiers_of(const Instruction& it) {
  const auto flag = [](bool set, const char* word) { return std::string(set ? word : ""); };
  std::string sign = flag(!it.is_signed, "unsigned ");
  std::string carry = flag(it.extended, "X ");
  const std::string comparison =
      fmt::format("{} {} ", word_for(it.comparison, {"F", "LT", "EQ", "LE", "GT", "NE", "GE", "T", ""}),
                  word_for(it.combination, {"AND", "OR", "XOR"}));
  switch (it.operation) {
  case Operation::iadd3:
    return carry;
  case Operation::imad:
    return carry + sign;
  case Operation::imad_wide:
    return carry + sign + "WIDE";
  case Operation::imad_hi:
    return carry + sign + "HI";
  case Operation::lea:
  case Operation::lea_hi:
    return carry + flag(it.operation == Operation::lea_hi, "HI ") + flag(it.is_signed, "SX32 ") +
           fmt::format("shift={:#x}", it.shift);
  case Operation::shl:
  case Operation::shr:
    return sign + flag(it.high, "HI ") + (it.operation == Operation::shl ? "L" : "R");
  case Operation::lop3:
  case Operation::plop3:
    return fmt::format("table={:#x}", it.table);
  case Operation::imnmx:
    return sign;
  case Operation::isetp:
    return comparison + sign + flag(it.extended, "EX");
  case Operation::fsetp:
    return it.category == Category::half ? "" : comparison;
  case Operation::mufu:
    return word_for(it.function,
                    {"COS", "SIN", "EX2", "LG2", "RCP", "RSQ", "RCP64H", "RSQ64H", "SQRT", "TANH", ""});
  case Operation::convert:
    return fmt::format("from={} to={}", text_of(it.from), text_of(it.to));
  case Operation::shuffle:
    return word_for(it.shuffle, {"IDX", "UP", "DOWN", "BFLY"});
  case Operation::atomic:
  case Operation::reduction:
    return word_for(it.atomic, {"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR", "EXCH", "CAS"});
  case Operation::load:
  case Operation::store:
    return flag(it.memory.read_only, "CONSTANT ") + flag(it.memory.strong, "STRONG");
  default:
    return "";
  }
}

std::string text_of(const std::optional<kb::Location>& place) {
  return place ? fmt::format("{}:{}", place->file, place->line) : "";
}

void print_instruction(const Function& function, Index index, const std::optional<Liveness>& liveness) {
  const Instruction& it = function.instructions[index];
  std::string chain;
  for (const kb::Location& place : function.lines.chain(index)) {
    chain += text_of(place) + ';';
  }
  fmt::print("instruction\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\n",
             function.offset + index * k_instruction_size, it.mnemonic, modifiers_of(it), text_of(it.guard),
             text_of(it.results), text_of(it.sources), text_of(it.memory),
             it.has_target ? std::to_string(it.target) : "",
             liveness ? std::to_string(liveness->counts[index]) : "", function.flow.depth_of(index), chain);
}

void print_function(const Function& function, const std::optional<Liveness>& liveness) {
  fmt::print("function\t{}\t{}\n", function.name, function.understood);
  for (Index loop = 0; loop < function.flow.loops.size(); ++loop) {
    fmt::print("loop\t{}\t{}\t{}\n", function.flow.loops[loop].depth, function.flow.loops[loop].irreducible,
               text_of(line_of_loop(function, loop)));
  }
  for (const Call& call : function.calls) {
    fmt::print("call\t{}\t{}\n", call.name, call.callee != k_none);
  }
  for (Index index = 0; index < function.instructions.size(); ++index) {
    print_instruction(function, index, liveness);
  }
}

void print_section(const kb::Kernel& kernel, const Code& code) {
  const std::optional<Liveness> liveness = find_liveness(code);
  fmt::print("section\t{}\t{}\t{}\n", kernel.symbol, kernel.registers.value_or(0),
             liveness ? std::to_string(liveness->peak) : "");
  for (const Held& held : liveness ? find_held(code, *liveness) : std::vector<Held>()) {
    fmt::print("held\t{}\t{}\t{}\t{}\t{}\n", held.registers, name_of(held.kind), text_of(held.line),
               word_for(held.span, {"brief", "before_loop", "carried"}), text_of(held.loop));
  }
  print_function(code.functions.front(), liveness);
  for (std::size_t index = 1; index < code.functions.size() && code.functions[index].embedded; ++index) {
    print_function(code.functions[index], std::nullopt);
  }
}

void decode_all(const char* path) {
  kb::ReadOptions options;
  options.on_code = [](kb::Kernel&, const Code& code) { find_liveness(code); };
  kb::read_binary(path, options);
}

} // namespace

int main(int argc, char** argv) try {
  if (argc == 3 && std::string_view(argv[1]) == "--once") {
    decode_all(argv[2]);
    return 0;
  }
  if (argc != 2) {
    std::fputs("usage: dump-code [--once] FILE\n", stderr);
    return 2;
  }
  for (const auto& [kernel, code] : kb::read_code(argv[1])) {
    print_section(kernel, code);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "dump-code: %s\n", error.what());
  return 2;
}
