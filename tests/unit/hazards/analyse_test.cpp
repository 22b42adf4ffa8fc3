#include "hazards/hazards.hpp"

#include "hazards/sketch.hpp"
#include "timing/banks.hpp"

#include <doctest/doctest.h>

#include <random>

namespace kb::hazards::analyse_test {
namespace {

using sass::Category;
using sass::Comparison;
using sass::Operand;
using sass::Operation;
using sass::Space;
using test::Sketch;

constexpr int k_heavy = 25;

/// What a kernel does between loading `x` and storing it. `index` is the thread's in the grid.
using Middle = std::function<void(Sketch& s, Operand x, Operand index)>;

sass::Code kernel(const Middle& middle, int arch = 90) {
  Sketch s;
  const Operand index = s.grid_index();
  const Operand x = s.load(s.element(0, index));
  middle(s, x, index);
  s.store(s.element(2, index), x);
  return s.code(arch);
}

/// A loop that is unrolled four times, with one multiply-add and `extra` in each pass of its source.
Middle in_loop(const Middle& extra, std::uint32_t unrolled = 4) {
  return [=](Sketch& s, Operand x, Operand index) {
    s.loop(unrolled, [&](Operand) {
      for (std::uint32_t pass = 0; pass < unrolled; ++pass) {
        s.work(x, 1);
        extra(s, x, index);
      }
    });
  };
}

std::optional<Hazards> analyse(const sass::Code& code, const KernelLaunch& launch = {}) {
  return hazards::analyse(Kernel(), code, launch);
}

int weight(std::string_view cause, const Middle& middle, int arch = 90) {
  return analyse(kernel(middle, arch)).value().summary.weight_of(cause);
}

void nothing(Sketch&, Operand, Operand) {}

void doubles(Sketch& s, Operand x, Operand) {
  s.work(s.copy(x), 4, Category::fp64);
}

TEST_CASE("a plain kernel has no hazards") {
  CHECK(analyse(kernel(nothing))->found.empty());
  CHECK(analyse(kernel(in_loop(nothing)))->found.empty());
}

TEST_CASE("double precision weighs by the architecture, and by where it is") {
  CHECK(weight("fp64", doubles, 90) == 0);       // Hidden behind the load.
  CHECK(weight("fp64", doubles, 86) >= k_heavy); // As long as the load takes there.
  CHECK(weight("fp64", in_loop(doubles), 86) > 90);
  CHECK(weight("fp64", in_loop(doubles), 90) > k_heavy);
  const auto before_a_loop = [](Sketch& s, Operand x, Operand index) {
    s.work(x, 1, Category::fp64);
    in_loop(nothing)(s, x, index);
  };
  CHECK(weight("fp64", before_a_loop, 86) == 0);
}

TEST_CASE("unrolling further changes no verdict") {
  const HazardSummary by_four = analyse(kernel(in_loop(doubles, 4)))->summary;
  const HazardSummary by_sixteen = analyse(kernel(in_loop(doubles, 16)))->summary;
  const Changes changes = compare(by_four, by_sixteen);
  CHECK((changes.worse.empty() && changes.better.empty()));
  CHECK(by_sixteen.guessed.at(0).cycles == doctest::Approx(by_four.guessed.at(0).cycles).epsilon(0.15));
}

TEST_CASE("a loop of a known length weighs by that length") {
  const auto passes = [](std::uint32_t count) {
    return [count](Sketch& s, Operand x, Operand index) {
      s.loop(
          4, [&](Operand) { doubles(s, x, index); }, Sketch::number(4 * count));
    };
  };
  CHECK(weight("fp64", passes(2)) == 0);
  CHECK(weight("fp64", passes(200)) > 10);
}

TEST_CASE("a path for infinities is cold") {
  const auto past = [](float limit) {
    return in_loop([limit](Sketch& s, Operand x, Operand index) {
      const Operand bits = Sketch::number(std::bit_cast<std::uint32_t>(limit));
      s.when(s.test(Comparison::gt, x, bits, Operation::fsetp), [&] { doubles(s, x, index); });
    });
  };
  CHECK(weight("fp64", past(std::numeric_limits<float>::infinity()), 86) == 0);
  CHECK(weight("fp64", past(0.5F), 86) > k_heavy);
}

TEST_CASE("global accesses weigh by how far apart the lanes are") {
  const auto apart = [](Operand stride) {
    return [stride](Sketch& s, Operand x, Operand index) {
      s.store(s.element(1, s.multiply(index, stride)), x);
    };
  };
  CHECK(weight("uncoalesced", apart(Sketch::number(1))) == 0);
  CHECK(weight("uncoalesced", apart(Sketch::number(-1U))) == 0);
  CHECK(weight("uncoalesced", apart(Sketch::number(4))) > k_heavy);
  CHECK(weight("uncoalesced", apart(Sketch::parameter(3))) > weight("uncoalesced", apart(Sketch::number(4))));
}

TEST_CASE("nothing is said of an index that was loaded") {
  CHECK(weight("uncoalesced", [](Sketch& s, Operand x, Operand) { s.store(s.element(1, x), x); }) == 0);
}

TEST_CASE("a record that is read whole, a byte at a time, is narrow and not uncoalesced") {
  const auto hazards = analyse(kernel([](Sketch& s, Operand x, Operand index) {
    const Operand record = s.element(1, index, 16);
    for (int offset = 0; offset < 16; ++offset) {
      s.add(x, s.load(record, Space::global, 1, offset), x);
    }
  }));
  CHECK(hazards->found.at(0).cause == "narrow_access");
  CHECK(!hazards->find("uncoalesced"));
}

TEST_CASE("a column of a tile conflicts unless the rows are padded") {
  const auto column = [](std::uint32_t pitch) {
    return kernel([pitch](Sketch& s, Operand, Operand) {
      s.load(s.multiply(s.thread(), Sketch::number(4 * pitch)), Space::shared);
    });
  };
  CHECK(analyse(column(32))->found.at(0).detail == "the conflict is 32-way");
  CHECK(!analyse(column(33))->find("bank_conflicts"));
}

TEST_CASE("banks are counted among the lanes that are served together") {
  const auto replays = [](std::uint32_t stride, std::uint32_t width) {
    timing::Addresses offsets{};
    for (std::uint64_t lane = 0; lane < timing::k_lanes; ++lane) {
      offsets[lane] = lane * stride;
    }
    const timing::BankUse use = timing::use_of_banks(offsets, timing::k_all_lanes, width);
    return use.cycles - use.least;
  };
  CHECK(replays(0, 4) == 0);
  CHECK(replays(1, 1) == 0);
  CHECK(replays(8, 4) == 1);
  CHECK(replays(16, 16) == 0);
  CHECK(replays(128, 16) == 4 * 7);
}

TEST_CASE("a store to one address in a loop is a hazard, unless a barrier shows it to others") {
  const auto stores = [](bool with_barrier) {
    return in_loop([with_barrier](Sketch& s, Operand x, Operand index) {
      s.store(s.element(1, index), x);
      if (with_barrier) {
        s.barrier();
      }
    });
  };
  CHECK(weight("memory_in_loop", stores(false)) > 50);
  CHECK(weight("memory_in_loop", stores(true)) == 0);
}

TEST_CASE("atomics weigh by how many threads meet at an address") {
  const auto add_to = [](Sketch& s, Operand x, Operand place) {
    s.store(s.element(1, place), x, Space::global, Operation::reduction);
  };
  CHECK(weight("atomics", add_to) == 0);
  CHECK(weight("atomics", [&](Sketch& s, Operand x, Operand) { add_to(s, x, Sketch::number(0)); }) > 90);
  const auto once_a_block = [&](Sketch& s, Operand x, Operand index) {
    in_loop(doubles)(s, x, index);
    s.when(s.test(Comparison::eq, s.thread(), Sketch::number(0)), [&] { add_to(s, x, Sketch::number(0)); });
  };
  CHECK(weight("atomics", once_a_block) < k_heavy);
}

TEST_CASE("a branch diverges by lane, and not by warp") {
  const auto by_bit = [](std::uint32_t bit) {
    return [bit](Sketch& s, Operand x, Operand index) {
      const auto side = [&] { in_loop(nothing)(s, x, index); };
      s.when(s.test(Comparison::ne, s.mask(s.thread(), bit), Sketch::number(0)), side, side);
    };
  };
  CHECK(weight("divergence", by_bit(1)) > 40);
  CHECK(weight("divergence", by_bit(32)) == 0);
}

TEST_CASE("a guarded printf costs its test in a loop, and nothing after it") {
  const auto report = [](Sketch& s, Operand x, Operand) {
    s.when(s.test(Comparison::gt, x, Sketch::number(0), Operation::fsetp), [&] { s.call("vprintf"); });
  };
  CHECK(weight("call", report) == 0);
  CHECK(weight("call", in_loop(report)) > k_heavy);
  CHECK(weight("call", [](Sketch& s, Operand, Operand) { s.call("vprintf"); }) > 90);
}

TEST_CASE("what a loop should not hold is named") {
  const std::vector<std::pair<std::string, Middle>> cases = {
      {"local_memory", [](Sketch& s, Operand x, Operand) { s.store(Sketch::number(8), x, Space::local); }},
      {"call", [](Sketch& s, Operand, Operand) { s.call("_Z5blendff"); }},
      {"synchronisation", [](Sketch& s, Operand, Operand) { s.barrier(); }},
      {"division",
       [](Sketch& s, Operand x, Operand) {
         s.emit("FCHK", Operation::check_division, Category::fp32, {x, x});
       }},
      {"conversions",
       [](Sketch& s, Operand x, Operand) { s.emit("F2I", Operation::convert, Category::conversion, {x}); }},
      {"constant_index", [](Sketch& s, Operand x, Operand) { s.load(s.mask(x, 0xfc), Space::constant); }},
      {"precise_math",
       [](Sketch& s, Operand x, Operand) {
         s.test(Comparison::ge, x, Sketch::number(std::bit_cast<std::uint32_t>(105615.0F)), Operation::fsetp);
         s.work(x, 22);
       }},
  };
  const HazardSummary plain = analyse(kernel(in_loop(nothing)))->summary;
  for (const auto& one : cases) {
    CAPTURE(one.first);
    CHECK(compare(plain, analyse(kernel(in_loop(one.second)))->summary).worse.at(0).cause->key == one.first);
  }
}

TEST_CASE("tensor cores are an asset") {
  const auto product = [](Sketch& s, Operand x, Operand) {
    s.emit("HMMA", Operation::mma, Category::tensor, {x, x, x}, x);
  };
  const auto by_hand = [](Sketch& s, Operand x, Operand) { s.work(x, 64); };
  const Changes changes =
      compare(analyse(kernel(in_loop(product)))->summary, analyse(kernel(in_loop(by_hand)))->summary);
  CHECK(changes.worse.at(0).cause->key == "tensor_cores");
}

TEST_CASE("a hazard in a callee counts as often as it is called, and is placed there") {
  sass::Code code = kernel(in_loop([](Sketch& s, Operand, Operand) { s.call("helper"); }), 86);
  Sketch helper;
  helper.work(helper.copy(Sketch::number(0)), 4, Category::fp64);
  code.functions.push_back(helper.code().functions[0]);
  code.functions[1].name = "helper";
  code.functions[1].offset = 0x400;
  for (sass::Call& call : code.functions[0].calls) {
    call.callee = 1;
  }
  const Hazard worst = analyse(code)->found.at(0);
  CHECK(worst.cause == "fp64");
  CHECK(worst.weight > 90);
  CHECK(worst.function == "helper");
  CHECK(worst.offset == 0x410);

  code.functions[1].understood = false;
  CHECK(!analyse(code));
}

TEST_CASE("lines give a hazard its places, heaviest first, and change nothing else") {
  sass::Code code = kernel(doubles, 86);
  const Hazards without = analyse(code).value();
  sass::Lines& lines = code.functions[0].lines;
  lines.files = {{"blur.cu"}};
  lines.frames = {{0, 3}, {0, 7}, {0, 9}};
  int seen = 0;
  for (const sass::Instruction& instruction : code.functions[0].instructions) {
    lines.frame_of.push_back(instruction.category != Category::fp64 ? 0 : seen++ == 0 ? 1 : 2);
  }
  const Hazards with = analyse(code).value();
  CHECK(with.summary == without.summary);
  CHECK(without.found.at(0).locations.empty());
  REQUIRE(with.found.at(0).locations.size() == 2);
  CHECK(with.found[0].locations[0].line == 9);
  CHECK(with.found[0].locations[1].line == 7);
}

TEST_CASE("a loop runs as often as its argument says, however often that is") {
  const auto cycles = [](std::int64_t count) {
    const KernelLaunch launch = {.block = {256, 1, 1}, .grid = {1056, 1, 1}, .arguments = {{4, count}}};
    return analyse(kernel(in_loop(doubles)), launch)->summary.known.at(0).cycles;
  };
  // Each pass has four doubles at half a cycle each, in 64 warps.
  CHECK(cycles(1'000'000) > 1e6 * 4 * 0.5 * 64);
  CHECK(cycles(1'000'000) < 1e6 * 4 * 0.5 * 64 * 1.5);
  CHECK(cycles(1'000'000'000) == doctest::Approx(1000 * cycles(1'000'000)).epsilon(0.02));
}

TEST_CASE("a grid that leaves the GPU idle takes as long as one that fills it") {
  const auto cycles = [](std::int64_t blocks) {
    const KernelLaunch launch = {.block = {1024, 1, 1}, .grid = {blocks, 1, 1}, .arguments = {{4, 100'000}}};
    return analyse(kernel(in_loop(doubles)), launch)->summary.known.at(0).cycles;
  };
  CHECK(cycles(8) == doctest::Approx(cycles(132)).epsilon(0.02));
  CHECK(cycles(133) > 1.8 * cycles(132));
}

TEST_CASE("a stride that is an argument is a doubt until it is known") {
  const auto stored_at = [](Operand stride) {
    return kernel([stride](Sketch& s, Operand x, Operand index) {
      s.store(s.element(1, s.multiply(index, stride)), x);
    });
  };
  const auto changes = [&](const KernelLaunch& launch) {
    return compare(analyse(stored_at(Sketch::number(1)), launch)->summary,
                   analyse(stored_at(Sketch::parameter(3)), launch)->summary);
  };
  CHECK(changes({}).worse.empty());
  CHECK(changes({}).doubtful.at(0).slowdown->guess == Guess::unit_strides);
  CHECK(changes({.arguments = {{4, 64}}}).worse.at(0).cause->key == "uncoalesced");
  CHECK(changes({.arguments = {{4, 1}}}).worse.empty());
  CHECK(changes({.arguments = {{4, 1}}}).doubtful.empty());
}

TEST_CASE("a counter is followed through a spill slot") {
  const auto strided = [](Sketch& s, Operand x, Operand index) {
    s.store(Sketch::number(16), s.multiply(index, Sketch::number(64)), Space::local);
    s.store(s.element(1, s.load(Sketch::number(16), Space::local)), x);
  };
  CHECK(analyse(kernel(strided))->find("uncoalesced")->detail ==
        "the lanes' addresses are 256 bytes or more apart");
}

/// Instructions of any operation on any operands, with branches anywhere.
sass::Code nonsense(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](auto limit) {
    return static_cast<std::uint32_t>(random() % static_cast<std::uint32_t>(limit));
  };
  const auto operand = [&] {
    const auto kind = static_cast<Operand::Kind>(below(8));
    const std::uint32_t value = kind == Operand::Kind::special ? 0x21
                                : below(4) == 0                ? static_cast<std::uint32_t>(random())
                                                               : below(6);
    // The decoder gives only registers that exist.
    const bool is_predicate = kind == Operand::Kind::predicate || kind == Operand::Kind::uniform_predicate;
    const bool is_register = kind == Operand::Kind::reg || kind == Operand::Kind::uniform_reg;
    return Operand{.kind = kind,
                   .count = static_cast<std::uint8_t>(below(5) == 0 && !is_predicate ? 1 + below(8) : 1),
                   .negated = below(4) == 0,
                   .value = is_predicate  ? value % 7
                            : is_register ? value % 247
                                          : value};
  };
  Sketch s;
  const std::uint32_t size = 1 + below(120);
  while (s.next_place() < size) {
    if (below(8) == 0) {
      s.aim(s.branch(operand()), below(size));
      continue;
    }
    s.emit("ANY", static_cast<Operation>(1 + below(Operation::fence)),
           static_cast<Category>(below(sass::k_category_count)), {operand(), operand(), operand(), operand()},
           operand());
    sass::Instruction& it = s.last();
    it.guard = below(6) == 0 ? operand() : Operand();
    it.results[1] = operand();
    it.table = static_cast<std::uint8_t>(random());
    it.shift = static_cast<std::uint8_t>(below(32));
    it.schedule = {static_cast<std::uint8_t>(below(16)), static_cast<std::uint8_t>(below(8)),
                   static_cast<std::uint8_t>(below(64))};
    it.high = below(2) == 0;
    it.extended = below(6) == 0;
    it.comparison = static_cast<Comparison>(below(9));
    if (it.operation >= Operation::load && it.operation <= Operation::copy) {
      it.memory = {.space = static_cast<Space>(below(7)),
                   .bytes = static_cast<std::uint8_t>(1 << below(6)),
                   .base = operand()};
    }
  }
  return s.code();
}

TEST_CASE("nonsense gives a summary that can be written and read back") {
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const HazardSummary summary = analyse(nonsense(seed)).value().summary;
    REQUIRE(parse_hazard_summary(to_text(summary)) == summary);
  }
  CHECK(!analyse({}));
}

} // namespace
} // namespace kb::hazards::analyse_test
