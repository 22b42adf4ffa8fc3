#include "binary/sass.hpp"

#include "binary/inputs.hpp"

#include <doctest/doctest.h>

using namespace kb::binary;
using kb::test::pack;

namespace {

using Loops = std::vector<std::optional<bool>>;

const std::string k_nop = pack(std::uint64_t{0x7918}, std::uint64_t{0});
const std::string k_exit = pack(std::uint64_t{0x794d}, std::uint64_t{0x3800000});

/// An sm_80 branch over `distance` instructions, counted from the next.
std::string branch(std::int64_t distance, bool conditional) {
  return pack(static_cast<std::uint64_t>(distance * 16) << 32 | (conditional ? 0x0947 : 0x7947),
              std::uint64_t{distance < 0 ? 0x383ffffU : 0x3800000U});
}

} // namespace

TEST_CASE("a loop is what can run again") {
  CHECK(find_loops(k_nop + k_nop + branch(-2, true) + k_exit, 80) == Loops{false, true, true, false});
}

TEST_CASE("a rare path that jumps back is no loop") {
  CHECK(find_loops(branch(2, true) + k_nop + k_exit + k_nop + branch(-4, false), 80) == Loops(5, false));
}

TEST_CASE("a jump table may hide a loop") {
  const std::string table_jump = pack(std::uint64_t{0x7949}, std::uint64_t{0x3800000});
  CHECK(find_loops(k_nop + table_jump + branch(-1, true), 80) == Loops{std::nullopt, std::nullopt, true});
}

TEST_CASE("a branch out of the function is ignored") {
  CHECK(find_loops(branch(1000, true) + branch(-1000, true), 80) == Loops(2, false));
}
