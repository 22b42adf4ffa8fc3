#include "sass/lanes.hpp"

#include "hazards/sketch.hpp"

#include <doctest/doctest.h>

namespace kb::sass::lanes_test {
namespace {

using test::Sketch;
using Kind = Value::Kind;

struct Seen {
  Value value;
  LaneNumbers offsets;
};

/// What the pass knows of the operand at the sketch's end.
Seen seen(Sketch& sketch, Operand operand) {
  const Index at = sketch.next_place();
  sketch.copy(operand);
  const Lanes lanes = find_lanes(sketch.code(), 0);
  const Value& value = lanes.inputs[at].sources[0];
  return {value, lanes.patterns[value.pattern]};
}

LaneNumbers each_lane(const std::function<std::uint32_t(std::uint32_t)>& offset) {
  LaneNumbers offsets{};
  for (std::uint32_t lane = 0; lane < k_warp_size; ++lane) {
    offsets[lane] = offset(lane);
  }
  return offsets;
}

TEST_CASE("lanes: an element's address rises by its size") {
  Sketch s;
  const auto [value, offsets] = seen(s, s.element(0, s.grid_index(), 12));
  CHECK(value.is_regular());
  CHECK(!value.pitched);
  CHECK(offsets == each_lane([](auto lane) { return 12 * lane; }));
  CHECK((value.origins & k_from_block_x) != 0);
}

TEST_CASE("lanes: a run-time factor of the lane is a pitch, and of threadIdx.y nothing") {
  Sketch s;
  const Operand x = s.thread();
  const Operand y = s.special(Special::thread_y);
  SUBCASE("row by y") {
    const auto [value, offsets] = seen(s, s.multiply(y, Sketch::parameter(3), x));
    CHECK(!value.pitched);
    CHECK(offsets[5] == 5);
  }
  SUBCASE("row by x") {
    CHECK(seen(s, s.multiply(x, Sketch::parameter(3), y)).value.pitched);
  }
}

TEST_CASE("lanes: shifts and masks split an index into warp and lane") {
  Sketch s;
  const Operand index = s.grid_index();
  SUBCASE("the warp's number is uniform") {
    const Value value = seen(s, s.shift_right(index, 5)).value;
    CHECK(value.is_uniform());
    CHECK(!value.exact);
  }
  SUBCASE("half a warp's is not") {
    CHECK(seen(s, s.shift_right(index, 4)).offsets == each_lane([](auto lane) { return lane / 16; }));
  }
  SUBCASE("the lane is exact, by a mask") {
    const Value value = seen(s, s.mask(index, 31)).value;
    CHECK((value.exact && value.base == 0 && value.origins == 0));
  }
  SUBCASE("or as a signed remainder") {
    const auto [value, offsets] = seen(s, s.add(index, Sketch::negated(s.mask(index, ~31U))));
    CHECK((value.exact && value.base == 0));
    CHECK(offsets[31] == 31);
  }
  SUBCASE("a wide mask leaves it as it was") {
    const auto [value, offsets] = seen(s, s.mask(index, 0xffff));
    CHECK(!value.exact);
    CHECK(offsets[31] == 31);
  }
}

TEST_CASE("lanes: a remainder by a constant goes round, and so splits every warp") {
  Sketch s;
  const Operand index = s.grid_index();
  const Operand high = s.emit("IMAD", Operation::imad_hi, Category::integer,
                              {index, Sketch::number(0xaaaaaaab), Sketch::number(0)});
  const Operand remainder = s.multiply(s.shift_right(high, 1), Sketch::number(-3U), index);
  SUBCASE("its value") {
    CHECK(seen(s, remainder).offsets == each_lane([](auto lane) { return lane % 3; }));
  }
  SUBCASE("a test of it") {
    CHECK(seen(s, s.test(Comparison::eq, remainder, Sketch::number(0))).value.varies());
  }
}

TEST_CASE("lanes: a bounds check comes out alike in a typical warp") {
  Sketch s;
  CHECK(seen(s, s.test(Comparison::lt, s.grid_index(), Sketch::parameter(3))).value.is_uniform());
}

TEST_CASE("lanes: a swizzle is followed") {
  Sketch s;
  const Operand lane = s.mask(s.thread(), 31);
  const Operand swizzled = s.logic(0x3c, lane, Sketch::parameter(3));
  CHECK(seen(s, s.multiply(lane, Sketch::number(32), swizzled)).offsets[3] == 99);
}

TEST_CASE("lanes: a load gives data where its address varies, within the bits that a mask leaves") {
  Sketch s;
  SUBCASE("one address") {
    CHECK(seen(s, s.load(s.copy(Sketch::parameter(0)))).value.is_uniform());
  }
  SUBCASE("an address each") {
    const Operand loaded = s.load(s.element(0, s.grid_index()));
    const Value value = seen(s, s.element(1, s.mask(loaded, 15))).value;
    CHECK(value.kind == Kind::data);
    CHECK(value.data_bits == 0x3c);
  }
  SUBCASE("local memory is each lane's own") {
    CHECK(seen(s, s.load(s.copy(Sketch::number(8)), Space::local)).value.kind == Kind::unknown);
  }
}

TEST_CASE("lanes: a loop keeps offsets that it moves as a whole, and loses those that it stretches") {
  Sketch s;
  const Operand lane = s.thread();
  const Operand index = s.copy(lane);
  SUBCASE("by a parameter") {
    s.loop(1, [&](Operand) { s.add(index, Sketch::parameter(2), index); });
    const auto [value, offsets] = seen(s, index);
    CHECK(offsets[7] == 7);
    CHECK(value.loop_depth == 1);
  }
  SUBCASE("by the lane") {
    s.loop(1, [&](Operand) { s.add(index, lane, index); });
    CHECK(seen(s, index).value.kind == Kind::unknown);
  }
}

TEST_CASE("lanes: data reaches the end of a chain that a loop shifts along, however long") {
  for (const std::size_t length : {3, 20}) {
    Sketch s;
    const Operand loaded = s.load(s.element(0, s.grid_index()));
    std::vector<Operand> chain;
    while (chain.size() < length) {
      chain.push_back(s.copy(Sketch::number(0)));
    }
    s.loop(1, [&](Operand) {
      for (std::size_t link = 0; link < length; ++link) {
        s.copy(link + 1 < length ? chain[link + 1] : loaded, chain[link]);
      }
    });
    CHECK(seen(s, chain.front()).value.kind == (length == 3 ? Kind::data : Kind::unknown));
  }
}

TEST_CASE("lanes: a loop's counter has its start and its step") {
  Sketch s;
  s.loop(4, [](Operand) {});
  const Lanes lanes = find_lanes(s.code(), 0);
  REQUIRE(lanes.carried.at(0).size() == 1);
  const Carried& counter = lanes.carried[0][0];
  CHECK(counter.entering.is_constant());
  CHECK(counter.has_constant_step());
  CHECK(counter.step() == 4);
}

TEST_CASE("lanes: two constants make a uniform value only if the whole warp chooses alike") {
  for (const bool by_lane : {false, true}) {
    Sketch s;
    const Operand chooser = by_lane ? s.mask(s.thread(), 1) : s.copy(Sketch::parameter(3));
    const Operand chosen = s.copy(Sketch::number(1));
    s.when(s.test(Comparison::ne, chooser, Sketch::number(0)), [&] { s.copy(Sketch::number(2), chosen); });
    const Value value = seen(s, chosen).value;
    CHECK(value.is_uniform() == !by_lane);
    CHECK(!value.exact);
  }
}

TEST_CASE("lanes: nothing is said of what a call returns") {
  Sketch s;
  const Operand result = {.kind = Operand::Kind::reg, .value = 4};
  s.copy(Sketch::number(1), result);
  s.call("elsewhere");
  CHECK(seen(s, result).value.kind == Kind::unknown);
}

} // namespace
} // namespace kb::sass::lanes_test
