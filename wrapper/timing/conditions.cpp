#include "timing/floats.hpp"

#include <cmath>

// Comparisons, the logic on their outcomes, and what lanes tell each other.

namespace kb::timing {

namespace {

using sass::Comparison;
using Word = std::uint32_t;

/// Of a predicate that is made from two.
void inherit(Predicate& own, const Predicate& other) {
  own.origins |= other.origins;
  own.is_mode |= other.is_mode;
  own.is_extreme |= other.is_extreme;
  own.comparison = own.comparison == k_none ? other.comparison : own.comparison;
}

void write_outcomes(const Instruction& instruction, Predicate outcome, Warp& warp) {
  const Predicate other = warp.test(instruction.sources[2]);
  const Mask holds = outcome.holds;
  inherit(outcome, other);
  for (std::size_t place = 0; place < 2; ++place) {
    const Mask own = place == 0 ? holds : holds ^ k_everyone;
    outcome.holds = instruction.combination == sass::Combination::both     ? own & other.holds
                    : instruction.combination == sass::Combination::either ? own | other.holds
                                                                           : own ^ other.holds;
    warp.write(instruction.results[place], outcome);
  }
}

bool is_equality(Comparison comparison) {
  return comparison == Comparison::eq || comparison == Comparison::ne;
}

void note_roles(const Instruction& instruction, const Inputs& inputs, Predicate& outcome, Warp& warp) {
  const auto& [a, b, unused] = inputs;
  const Value& argument = a.is(k_argument) ? a : b;
  const Value& other = a.is(k_argument) ? b : a;
  if (instruction.extended) {
    warp.roles.high_halves |= argument.is(k_argument) ? argument.arguments : 0;
  } else if (!is_equality(instruction.comparison)) {
    warp.roles.bounds |= a.arguments | b.arguments;
  } else if (argument.is(k_argument) && other.is_constant()) {
    outcome.is_mode = other.bits != 0 && warp.setting().has_modes;
    warp.roles.picks_a_mode |= outcome.is_mode;
    warp.roles.options |= other.bits == 0 ? argument.arguments : 0;
  }
}

/// Maths routines look for extreme floats by comparing their bits as integers.
bool is_float_limit(const Value& value) {
  constexpr Word k_least = 1 << 20;
  return value.is_constant() && value.bits >= k_least && value.bits <= Word{0} - k_least;
}

void compare_integers(const Instruction& instruction, const Inputs& inputs, Index site, Warp& warp) {
  const Word sign = instruction.is_signed ? 0x80000000 : 0;
  const auto decide = [&](Word flip, const Value& one, const Value& other) {
    const auto holds = [=, how = instruction.comparison](Word a, Word b) {
      return Word{compare(how, a ^ flip, b ^ flip)};
    };
    return warp.as_predicate(warp.map(holds, one, other));
  };
  // Where the high halves are equal, the low ones decide.
  const auto extend = [&](const Predicate& low, const Value& one, const Value& other) {
    const Mask differs = warp.as_predicate(warp.map(std::bit_xor(), one, other)).holds;
    Predicate whole = low;
    whole.holds = (decide(sign, one, other).holds & differs) | (low.holds & ~differs);
    return whole;
  };
  const bool is_wide = instruction.sources[0].count == 2;
  Predicate outcome;
  if (instruction.extended) {
    outcome = extend(warp.test(instruction.sources[3]), inputs[0], inputs[1]);
  } else {
    outcome = decide(is_wide ? 0 : sign, inputs[0], inputs[1]);
    const Index kept = warp.comparison_in(inputs[0]);
    outcome.comparison = kept == k_none ? site : kept;
    outcome.is_extreme =
        (outcome.origins & k_loaded) != 0 && (is_float_limit(inputs[0]) || is_float_limit(inputs[1]));
    outcome.origins &= outcome.is_extreme ? ~k_unbounded : ~0;
  }
  if (is_wide) {
    outcome = extend(outcome, warp.read(instruction.sources[0], 1), warp.read(instruction.sources[1], 1));
  }
  note_roles(instruction, inputs, outcome, warp);
  write_outcomes(instruction, outcome, warp);
}

bool is_extreme_float(const Value& value) {
  const float size = std::abs(as_float(value.bits));
  return value.is_constant() && size != 0 && !(size > 1e-20F && size < 1e5F);
}

/// Doubles are compared by their high halves, which are in the same order as floats.
void compare_floats(const Instruction& instruction, Warp& warp) {
  const auto source = [&](std::size_t place) {
    const Operand& operand = instruction.sources[place];
    return float_source(operand, warp.read(operand, operand.count - 1), warp);
  };
  const Value a = source(0);
  const Value b = source(1);
  Predicate outcome = {
      .holds = instruction.holds_for_numbers ? k_everyone : 0, .origins = k_loaded, .is_extreme = true};
  if (instruction.category == Category::half) {
    outcome = warp.as_predicate(warp.map([](Word word) { return made_up(word) & 2; }, a));
  } else if (instruction.comparison != Comparison::other) {
    const auto holds = [how = instruction.comparison](Word x, Word y) {
      return Word{compare(how, as_float(x), as_float(y))};
    };
    outcome = warp.as_predicate(warp.map(holds, a, b));
    outcome.is_extreme = is_extreme_float(a) || is_extreme_float(b);
    warp.roles.options |= a.is(k_argument) && b.is_constant() && b.bits == 0 ? a.arguments : 0;
  }
  write_outcomes(instruction, outcome, warp);
}

void combine_predicates(const Instruction& instruction, Warp& warp) {
  const std::array parts = {warp.test(instruction.sources[0]), warp.test(instruction.sources[1]),
                            warp.test(instruction.sources[2])};
  Predicate outcome;
  for (unsigned row = 0; row < 8; ++row) {
    Mask matches = has(instruction.table, row) ? k_everyone : 0;
    for (std::size_t place = 0; place < parts.size(); ++place) {
      matches &= has(row, 2 - place) ? parts[place].holds : ~parts[place].holds;
    }
    outcome.holds |= matches;
  }
  for (const Predicate& part : parts) {
    inherit(outcome, part);
  }
  warp.write(instruction.results[0], outcome);
}

void pack_predicates(const Instruction& instruction, const Inputs& inputs, Warp& warp) {
  Value packed = inputs[0];
  Operand one = instruction.sources[2];
  for (unsigned count = one.kind == Operand::Kind::none ? 0 : one.count; count > 0; --count, ++one.value) {
    const Word bit = inputs[1].bits & 1U << one.value % 32;
    packed = warp.map([=](Word word, Word holds) { return holds != 0 ? word | bit : word & ~bit; }, packed,
                      warp.as_value(warp.test(one)));
    packed.producer = bit != 0 ? warp.test(one).comparison : k_none;
  }
  warp.write(instruction.results[0], packed);
}

void unpack_predicates(const Instruction& instruction, const Inputs& inputs, Warp& warp) {
  const Operand& all = instruction.results[0];
  for (unsigned place = 0; place < all.count; ++place) {
    if (const Word bit = inputs[1].bits & 1U << (all.value + place) % 32; bit != 0) {
      Predicate outcome = warp.as_predicate(warp.map([=](Word word) { return word & bit; }, inputs[0]));
      outcome.origins &= ~k_unbounded;
      outcome.comparison = warp.comparison_in(inputs[0]);
      warp.write(all, outcome, place);
    }
  }
}

void vote(const Instruction& instruction, Mask lanes, Warp& warp) {
  Predicate outcome = warp.test(instruction.sources[0]);
  const Mask ballot = outcome.holds & lanes & k_all_lanes;
  const bool holds = instruction.high ? ballot == (lanes & k_all_lanes) : ballot != 0;
  outcome.holds = holds ? k_everyone : 0;
  warp.write(instruction.results[0],
             Value{.bits = static_cast<Word>(ballot),
                   .origins = static_cast<std::uint8_t>((outcome.origins & ~(k_unbounded | k_argument)) |
                                                        k_computed)});
  warp.write(instruction.results[1], outcome);
}

void shuffle(const Instruction& instruction, const Inputs& inputs, Warp& warp) {
  const auto segment = static_cast<int>(inputs[2].bits >> 8 & 31);
  const Words& values = warp.words(inputs[0]);
  Words moved = values;
  Predicate is_inside = {.origins = k_computed};
  for (int lane = 0; lane < 32; ++lane) {
    const auto by = static_cast<int>(warp.word(inputs[1], lane) & 31);
    const int first = lane & segment;
    const int limit = first | (static_cast<int>(inputs[2].bits & 31) & ~segment);
    const int from = std::array{first | (by & ~segment), lane - by, lane + by,
                                lane ^ by}[static_cast<std::size_t>(instruction.shuffle)];
    const bool fits = instruction.shuffle == sass::Shuffle::up ? from >= limit : from <= limit;
    moved[lane] = values[fits ? from : lane];
    is_inside.holds |= Mask{fits} << lane;
  }
  // A probe has no neighbours, so it keeps its distance from lane 0.
  for (std::size_t probe = k_lanes; probe < k_width; ++probe) {
    moved[probe] += moved[0] - values[0];
    is_inside.holds |= (is_inside.holds & 1) << probe;
  }
  Value result = inputs[0];
  result.producer = k_none;
  warp.set_lanes(result, moved);
  warp.write(instruction.results[0], result);
  warp.write(instruction.results[1], is_inside);
}

} // namespace

bool run_tests(const Instruction& instruction, const Inputs& inputs, Index site, Mask lanes, Warp& warp) {
  switch (instruction.operation) {
  case Operation::isetp:
    compare_integers(instruction, inputs, site, warp);
    return true;
  case Operation::fsetp:
    compare_floats(instruction, warp);
    return true;
  case Operation::plop3:
    combine_predicates(instruction, warp);
    return true;
  case Operation::check_division:
    warp.write(instruction.results[0], Predicate{.origins = k_loaded, .is_extreme = true});
    return true;
  case Operation::await_arrival:
    warp.write(instruction.results[1], Predicate{.holds = k_everyone});
    return true;
  case Operation::elect:
    warp.write(instruction.results[1], Predicate{.holds = (k_everyone & ~k_all_lanes) | 1});
    return true;
  case Operation::pack_predicates:
    pack_predicates(instruction, inputs, warp);
    return true;
  case Operation::unpack_predicates:
    unpack_predicates(instruction, inputs, warp);
    return true;
  case Operation::vote:
    vote(instruction, lanes, warp);
    return true;
  case Operation::shuffle:
    shuffle(instruction, inputs, warp);
    return true;
  default:
    return false;
  }
}

} // namespace kb::timing
