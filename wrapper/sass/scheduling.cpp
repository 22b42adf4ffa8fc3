#include "sass/scheduling.hpp"

namespace kb::sass {

namespace {

Pipe pipe_of_conversion(const Instruction& instruction) {
  const auto is_wide = [](Type type) { return type == Type::f64 || type == Type::i64; };
  if (is_wide(instruction.from) || is_wide(instruction.to)) {
    return Pipe::fp64_conversion;
  }
  const std::string_view name = instruction.mnemonic;
  if (name == "HADD2") {
    return Pipe::half;
  }
  const bool packs = name.ends_with('P');
  return packs ? Pipe::integer : Pipe::special;
}

Pipe pipe_of_integers(const Instruction& instruction) {
  switch (instruction.operation) {
  case Operation::imad:
  case Operation::dot_product:
    return Pipe::multiply;
  case Operation::imad_wide:
  case Operation::imad_hi:
    return Pipe::wide_multiply;
  case Operation::count_ones:
  case Operation::find_leading_one:
  case Operation::reverse_bits:
    return Pipe::special;
  case Operation::s2r:
    return Pipe::none;
  default:
    const std::string_view name = instruction.mnemonic;
    return name == "VIADD" ? Pipe::multiply : name == "HFMA2" ? Pipe::half : Pipe::integer;
  }
}

Pipe pipe_of(const Instruction& instruction) {
  const Operation operation = instruction.operation;
  const std::string_view name = instruction.mnemonic;
  switch (instruction.category) {
  case Category::fp32:
    if (operation == Operation::fadd || operation == Operation::fmul || operation == Operation::ffma) {
      return Pipe::fp32;
    }
    return operation == Operation::check_division ? Pipe::special : Pipe::integer;
  case Category::fp64:
    return Pipe::fp64;
  case Category::half:
    return Pipe::half;
  case Category::integer:
  case Category::move:
    return pipe_of_integers(instruction);
  case Category::conversion:
    return pipe_of_conversion(instruction);
  case Category::transcendental:
    return Pipe::special;
  case Category::tensor:
    if (name == "DMMA") {
      return Pipe::fp64;
    }
    return name.ends_with("GMMA") || name.starts_with("UTC") ? Pipe::group_tensor : Pipe::tensor;
  case Category::warp:
    return operation == Operation::vote || operation == Operation::elect ? Pipe::integer : Pipe::shuffle;
  default:
    return Pipe::none;
  }
}

} // namespace

void read_scheduling(const Encoding& bits, Instruction& instruction) {
  instruction.pipe = pipe_of(instruction);
  instruction.schedule = {.stall = static_cast<std::uint8_t>(bits.field(105, 4)),
                          .announces = static_cast<std::uint8_t>(bits.field(110, 3)),
                          .awaits = static_cast<std::uint8_t>(bits.field(116, 6))};
  instruction.saturates = instruction.pipe == Pipe::fp32 && bits.bit(77);
  // Scalar halves use the same instructions, with one half of the first source selected for both.
  instruction.is_packed = instruction.category == Category::half && bits.field(74, 2) == 0;
}

} // namespace kb::sass
