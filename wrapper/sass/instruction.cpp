#include "sass/instruction.hpp"

namespace kb::sass {

std::string_view name_of(Category category) {
  constexpr std::array<std::string_view, k_category_count> names{"unknown",
                                                                 "single precision",
                                                                 "double precision",
                                                                 "half precision",
                                                                 "integer",
                                                                 "move",
                                                                 "conversion",
                                                                 "transcendental",
                                                                 "tensor",
                                                                 "global memory",
                                                                 "shared memory",
                                                                 "local memory",
                                                                 "constant memory",
                                                                 "generic memory",
                                                                 "texture",
                                                                 "asynchronous copy",
                                                                 "atomic",
                                                                 "barrier",
                                                                 "warp",
                                                                 "control",
                                                                 "uniform"};
  return names[static_cast<std::size_t>(category)];
}

// The PTX manual gives the fields: the columns in eights at bit 17, and the rows in sixteens at bit 24.
float products_of_descriptor(std::uint32_t descriptor) {
  return static_cast<float>((descriptor >> 17 & 0x3f) * (descriptor >> 24 & 0x1f));
}

Operand copied_by(const Instruction& instruction) {
  if (instruction.operation == Operation::mov) {
    return instruction.sources[0];
  }
  const bool adds_to_zero =
      instruction.operation == Operation::imad && instruction.category == Category::move;
  return adds_to_zero && !instruction.sources[2].negated ? instruction.sources[2] : Operand();
}

} // namespace kb::sass
