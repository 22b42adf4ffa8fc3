#include "sass/flow.hpp"

#include "sass/programs.hpp"

#include <doctest/doctest.h>

namespace kb::test::sm86 {

namespace {

/// The loop depth of each instruction, as digits.
std::string depths(const sass::Function& function) {
  std::string digits;
  for (sass::Index index = 0; index < function.instructions.size(); ++index) {
    digits += std::to_string(function.flow.depth_of(index));
  }
  return digits;
}

} // namespace

TEST_CASE("a loop is what can run again") {
  CHECK(depths(kernel(program({nop(), nop(), jump_if(-2), stop()}))) == "0110");
}

TEST_CASE("a rare path that jumps back is no loop") {
  CHECK(depths(kernel(program({jump_if(2), nop(), stop(), nop(), jump(-4)}))) == "00000");
}

TEST_CASE("loops know their parents") {
  const auto function = kernel(program({nop(), nop(), jump_if(-2), nop(), jump_if(-2), jump_if(-6), stop()}));
  CHECK(depths(function) == "1222210");
  REQUIRE(function.flow.loops.size() == 3);
  CHECK(function.flow.loops[2].parent == 0);
  CHECK(function.flow.holds(0, function.flow.block_of[3]));
  CHECK_FALSE(function.flow.holds(1, function.flow.block_of[3]));
}

TEST_CASE("a loop with two entries is one irreducible loop") {
  const auto function = kernel(program({jump_if(1), nop(), nop(), jump_if(-3), stop()}));
  CHECK(depths(function) == "01110");
  CHECK(function.flow.loops.at(0).irreducible);
}

TEST_CASE("the two arms of a branch part at its block and meet after them") {
  const sass::Flow flow = kernel(program({jump_if(2), nop(), jump(1), nop(), stop()})).flow;
  REQUIRE(flow.blocks.size() == 4);
  CHECK(flow.blocks[0].successors == std::vector<sass::Index>{2, 1});
  CHECK(flow.blocks[3].dominator == 0);
  CHECK_FALSE(flow.dominates(1, 3));
  CHECK(find_post_dominators(flow) == std::vector<sass::Index>{3, 3, 3, sass::k_none});
}

TEST_CASE("an indirect branch follows its table, and without one the flow is incomplete") {
  const std::string code = program({nop(), table_jump(), jump(-3), stop()});
  const std::vector<sass::JumpTable> tables{{16, {32, 48}}};
  CHECK(depths(kernel(code, tables)) == "1110");
  CHECK(kernel(code, tables).understood);
  CHECK_FALSE(kernel(code).flow.complete);
}

TEST_CASE("an unknown instruction leaves the flow complete unless it may be a jump") {
  const auto arithmetic = kernel(program({bits(0, 0x7000), stop()}));
  CHECK(arithmetic.flow.complete);
  CHECK_FALSE(arithmetic.understood);
  CHECK_FALSE(kernel(program({bits(0, 0x715f), stop()})).flow.complete);
}

TEST_CASE("a branch out of the function is ignored") {
  CHECK(depths(kernel(program({jump_if(1000), jump_if(-1000)}))) == "00");
}

TEST_CASE("padding is dropped") {
  CHECK(depths(kernel(program({nop(), stop(), jump(-1), nop(), nop()}))) == "00");
}

TEST_CASE("a call to a label of the same function is a jump") {
  const auto function = kernel(program({nop(), when(true, call(1)), jump(-3), stop()}));
  CHECK(depths(function) == "1110");
  CHECK(function.calls.empty());
}

TEST_CASE("a chain of a hundred thousand blocks needs no deep stack") {
  constexpr std::int64_t count = 100'000;
  std::string code;
  for (std::int64_t left = count; left > 0; --left) {
    code += jump_if(left - 1);
  }
  const sass::Flow flow = kernel(code + jump_if(-count - 1) + stop()).flow;
  CHECK(flow.loops.size() == 1);
  CHECK(flow.blocks.at(count).dominator == 0);
}

TEST_CASE("the user's line is the innermost that is not in a system header") {
  const sass::Lines lines{.files = {{"k.cu"}, {"helper.cuh"}, {"mma.h", true}},
                          .frames = {{0, 9}, {1, 4, 0}, {2, 700, 1}},
                          .frame_of = {2, sass::k_none}};
  CHECK(lines.user_line(0) == Location{"helper.cuh", 4});
  CHECK(lines.chain(0) == std::vector<Location>{{"mma.h", 700}, {"helper.cuh", 4}, {"k.cu", 9}});
  CHECK_FALSE(lines.user_line(1));
}

} // namespace kb::test::sm86
