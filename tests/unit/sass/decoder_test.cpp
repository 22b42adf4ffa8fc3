#include "sass/decoder.hpp"

#include "sass/programs.hpp"

#include <doctest/doctest.h>

// The bits and their text are from nvdisasm -hex. tests/scenarios/test_machine_code.py covers the whole
// table.

namespace kb::sass {

namespace {

Instruction decode_bits(int arch, std::uint64_t high, std::uint64_t low) {
  return Decoder(arch).decode(test::sm86::bits(high, low), 0);
}

Operand registers(std::uint32_t first, unsigned count = 1) {
  return Encoding::group(Operand::Kind::reg, first, count);
}

} // namespace

TEST_CASE("sources come in nvdisasm's order, wherever the form puts them") {
  // IMAD.WIDE.U32 R6, R0, R7, c[0x0][0x178]
  const Instruction wide = decode_bits(86, 0x78e0007, 0x00005e0000067625);
  CHECK(wide.operation == Operation::imad_wide);
  CHECK_FALSE(wide.is_signed);
  CHECK(wide.results[0] == registers(6, 2));
  CHECK(wide.sources[0] == registers(0));
  CHECK(wide.sources[1] == registers(7));
  CHECK(wide.sources[2] == Encoding::group(Operand::Kind::constant, 0x178, 2));
}

TEST_CASE("an address has a register, a scale, a uniform register and an offset") {
  // LDS.128 R16, [R6.X16+UR6]
  const Instruction load = decode_bits(86, 0x800cc00, 0x0000000606107984);
  CHECK(load.results[0] == registers(16, 4));
  CHECK(load.memory.space == Space::shared);
  CHECK(load.memory.base == registers(6));
  CHECK(load.memory.scale == 16);
  CHECK(load.memory.uniform == Encoding::group(Operand::Kind::uniform_reg, 6, 1));
  // LDG.E R4, desc[UR36][R18.64+-0x1c]
  const Memory global = decode_bits(90, 0xc1e1900, 0xffffe42412047981).memory;
  CHECK(global.offset == -0x1c);
  CHECK(global.uniform.kind == Operand::Kind::none);
}

TEST_CASE("one opcode means different things on different architectures") {
  CHECK(decode_bits(90, 0xf, 0x000000000c0d7235).category == Category::half);            // HFMA2.MMA
  CHECK(decode_bits(120, 0x78e0200, 0x0000000a040a7235).results[0] == registers(10, 2)); // IADD.64
  CHECK_FALSE(decode_bits(75, 0xf, 0x000000000c0d7235).known());
}

TEST_CASE("a constant that is loaded by HFMA2 is no arithmetic on halves") {
  // HFMA2.MMA R5, -RZ, RZ, 0, 0
  const Instruction constant = decode_bits(90, 0x1ff, 0x00000000ff057435);
  CHECK(constant.category == Category::move);
  CHECK(copied_by(constant) == Encoding::immediate(0));
}

TEST_CASE("what is not in the table is unknown") {
  using namespace test::sm86;
  CHECK(Decoder(86).decode(set(2), 0).known());
  CHECK_FALSE(Decoder(130).decode(set(2), 0).known());
  CHECK_FALSE(Decoder(99).decode(set(2), 0).known());
  CHECK_FALSE(Decoder(86).decode(set(2).substr(0, 15), 0).known());
  CHECK_FALSE(Decoder(86).decode(set(2), 32).known());
  CHECK_FALSE(Decoder(86).decode(return_to(254), 0).known()); // The pair would end past R254.
}

} // namespace kb::sass
