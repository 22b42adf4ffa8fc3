#include "hazards/odds.hpp"

#include <algorithm>
#include <cmath>

namespace kb::hazards {
namespace {

using sass::Comparison;
using Basis = Odds::Basis;

constexpr double k_seldom = 0.05;
constexpr double k_one_of_the_grid = 0.002;    ///< One thread, row or block of a launch.
constexpr std::uint32_t k_small_constant = 64; ///< Sizes and indices are mostly above this.
constexpr int k_deepest_condition = 4;

// Floats beyond these are overflows, denormals, or too large for a sine's fast path.
constexpr float k_huge_float = 1e5F;
constexpr float k_tiny_float = 1e-20F;

Odds by_habit(double share) {
  return {Basis::habit, share, share, 1 - share};
}

/// It holds for the first `threads` of a block.
Odds of_first_threads(double threads) {
  const double warps = std::ceil(threads / k_lanes);
  const double full_warps = std::floor(threads / k_lanes);
  return {Basis::threads, threads / (k_lanes * k_warps_a_block), warps / k_warps_a_block,
          1 - full_warps / k_warps_a_block};
}

Odds of_lanes(const sass::LaneNumbers& offsets, const Value& predicate) {
  // Lane 0's offset is zero, so the others are 1 if it fails, and -1 if it passes.
  const auto like_first = static_cast<double>(std::ranges::count(offsets, 0U)) / k_lanes;
  const bool first_passes = predicate.exact ? predicate.base != 0 : std::ranges::max(offsets) > 1;
  return {Basis::threads, first_passes ? like_first : 1 - like_first, 1, 1};
}

Odds both(const Odds& one, const Odds& other) {
  Odds odds = {std::max(one.basis, other.basis), one.share * other.share, one.some_pass * other.some_pass,
               1 - (1 - one.some_fail) * (1 - other.some_fail)};
  const Odds& rarer = one.share < other.share ? one : other;
  if (rarer.basis <= Basis::habit && rarer.share <= 2 * k_seldom) {
    odds.basis = rarer.basis;
  }
  return odds;
}

Odds either(const Odds& one, const Odds& other) {
  return both(one.opposite(), other.opposite()).opposite();
}

/// That some low bits are all zero. Sizes and pointers are mostly multiples, and options mostly off.
Odds odds_of_clear_bits(const Value& masked) {
  const bool is_of_parameter = (masked.origins & sass::k_from_parameter) != 0 && masked.loop_depth == 0;
  return is_of_parameter && masked.is_uniform() ? by_habit(1 - k_seldom) : Odds();
}

Odds odds_of_equal(const TracedFunction& traced, const Value& a, const Value& b) {
  if (traced.mask_of(a) && a.pattern == 0 && b.is_constant()) {
    return b.base == 0 ? odds_of_clear_bits(a) : odds_of_clear_bits(a).opposite();
  }
  if (!a.is_regular() || !b.is_regular() || (a.pattern == 0 && traced.is_made_by(a, Operation::lop3))) {
    return {};
  }
  const sass::Origins origins = a.origins | b.origins;
  const bool picks_a_lane = a.pattern != b.pattern;
  if ((origins & sass::k_from_block) != 0 && (origins & sass::k_from_memory) == 0) {
    return by_habit(k_one_of_the_grid);
  }
  if ((origins & sass::k_from_thread) != 0) {
    return of_first_threads(picks_a_lane ? 1 : k_lanes);
  }
  if (picks_a_lane) {
    return {Basis::threads, 1 / k_lanes, 1, 1};
  }
  // A size is seldom zero, but a flag often is.
  return b.is_constant() && b.base == 0
             ? Odds()
             : by_habit(std::max(a.loop_depth, b.loop_depth) > 0 ? 2 * k_seldom : k_seldom / 2);
}

bool is_small_constant(const Value& value) {
  return value.is_constant() && value.base < k_small_constant;
}

bool is_an_index(const Value& value) {
  return value.is_regular() &&
         (value.pattern != 0 || (value.origins & (sass::k_from_thread | sass::k_from_block)) != 0);
}

/// Whether it is a parameter as it was passed. What the compiler derives from one can have either sign.
bool is_a_parameter(const TracedFunction& traced, const Value& value) {
  const Value original = traced.original_of(value);
  const bool is_plain = original.producer == k_none || traced.is_made_by(original, Operation::load);
  return value.is_uniform() && value.origins == sass::k_from_parameter && value.loop_depth == 0 && is_plain;
}

/// That a < b, or with `or_equal` a <= b.
Odds odds_of_less(const TracedFunction& traced, const Value& a, const Value& b, bool or_equal) {
  const bool is_thread_index = a.is_regular() && a.origins == sass::k_from_thread_x && a.pattern != 0;
  if (is_thread_index && is_small_constant(b) && a.loop_depth == 0) {
    return of_first_threads(std::max(b.base + (or_equal ? 1.0 : 0.0), 1.0));
  }
  const bool is_grid_index = a.is_regular() && (a.origins & sass::k_from_block) != 0 &&
                             (a.origins & sass::k_from_parameter) == 0 && a.loop_depth == 0;
  if (is_small_constant(b) && (is_grid_index || (is_a_parameter(traced, a) && b.base <= 1))) {
    return by_habit(k_seldom);
  }
  if (is_an_index(a) && !is_an_index(b) && b.is_uniform() &&
      (!b.is_constant() || (is_grid_index && !is_small_constant(b)))) {
    return by_habit(1 - k_seldom);
  }
  return {.basis = Basis::order};
}

Odds odds_of_integer_less(const TracedFunction& traced, const Value& a, const Value& b, bool or_equal) {
  const Odds forward = odds_of_less(traced, a, b, or_equal);
  return forward.basis != Basis::order ? forward : odds_of_less(traced, b, a, !or_equal).opposite();
}

Odds odds_of_float_less(const Instruction& test, const Value& limit) {
  if (!limit.is_constant() || test.category == Category::half) {
    return {};
  }
  // Of a double the decoder gives the high half.
  const double number = test.category == Category::fp64
                            ? std::bit_cast<double>(std::uint64_t{limit.base} << 32)
                            : std::bit_cast<float>(limit.base);
  if (number >= k_huge_float) {
    return by_habit(1 - k_almost_never);
  }
  const bool is_extreme = number <= -k_huge_float || (number > 0 && number < k_tiny_float);
  return is_extreme ? by_habit(k_almost_never) : Odds();
}

Odds odds_of_nan_test(const TracedFunction& traced, Index at) {
  constexpr unsigned k_comparison_bit = 76;
  constexpr std::uint32_t k_both_are_numbers = 7;
  constexpr std::uint32_t k_one_is_nan = 8;
  const std::uint32_t test = traced.field(at, k_comparison_bit, 4);
  if (test != k_both_are_numbers && test != k_one_is_nan) {
    return {};
  }
  return by_habit(test == k_one_is_nan ? k_almost_never : 1 - k_almost_never);
}

Odds odds_of_comparison(const TracedFunction& traced, Index at) {
  const Instruction& test = traced.instruction(at);
  const Value& a = traced.inputs(at).sources[0];
  const Value& b = traced.inputs(at).sources[1];
  const bool is_float = test.operation == Operation::fsetp;
  switch (test.comparison) {
  case Comparison::eq:
  case Comparison::ne: {
    const bool tests_for_nan = test.sources[0] == test.sources[1];
    const Odds equal =
        is_float ? by_habit(tests_for_nan ? 1 - k_almost_never : k_seldom) : odds_of_equal(traced, a, b);
    return test.comparison == Comparison::eq ? equal : equal.opposite();
  }
  case Comparison::lt:
  case Comparison::le:
    return is_float ? odds_of_float_less(test, b)
                    : odds_of_integer_less(traced, a, b, test.comparison == Comparison::le);
  case Comparison::gt:
  case Comparison::ge:
    return (is_float ? odds_of_float_less(test, b)
                     : odds_of_integer_less(traced, a, b, test.comparison == Comparison::gt))
        .opposite();
  default:
    return is_float ? odds_of_nan_test(traced, at) : Odds();
  }
}

Odds odds_of_predicate(const TracedFunction& traced, const sass::Operand& operand, const Value& value,
                       int depth);

/// Of the predicate that a comparison writes first.
Odds odds_of_test(const TracedFunction& traced, Index at, int depth) {
  const Instruction& test = traced.instruction(at);
  const auto& sources = traced.inputs(at).sources;
  const Odds own = test.extended ? odds_of_predicate(traced, test.sources[3], sources[3], depth + 1)
                                 : odds_of_comparison(traced, at);
  if (test.combination == sass::Combination::differ) {
    return {};
  }
  if (sources[2].is_constant()) {
    return own;
  }
  const Odds other = odds_of_predicate(traced, test.sources[2], sources[2], depth + 1);
  return test.combination == sass::Combination::both ? both(own, other) : either(own, other);
}

/// Of PLOP3, where it is an AND or an OR of its inputs or their opposites.
Odds odds_of_logic(const TracedFunction& traced, Index at, int depth) {
  const Instruction& logic = traced.instruction(at);
  const bool is_or = std::popcount(logic.table) > 4;
  const auto rows = static_cast<std::uint8_t>(is_or ? ~logic.table : logic.table);
  constexpr std::array<std::uint8_t, 3> k_rows_where_true = {0xf0, 0xcc, 0xaa};
  Odds all = {Basis::threads, 1, 1, 0};
  bool is_understood = false;
  for (std::size_t place = 0; place < k_rows_where_true.size(); ++place) {
    const bool needs_true = (rows & ~k_rows_where_true[place]) == 0;
    const bool needs_false = (rows & k_rows_where_true[place]) == 0;
    const Value& input = traced.inputs(at).sources[place];
    if (needs_true != needs_false && !input.is_constant()) {
      const Odds odds = odds_of_predicate(traced, logic.sources[place], input, depth + 1);
      all = both(all, needs_true ? odds : odds.opposite());
      is_understood = true;
    }
  }
  return !is_understood ? Odds() : is_or ? all.opposite() : all;
}

Odds odds_of_predicate(const TracedFunction& traced, const sass::Operand& operand, const Value& value,
                       int depth) {
  if (value.is_constant()) {
    const double holds = value.base != 0 ? 1 : 0;
    return {Basis::threads, holds, holds, 1 - holds};
  }
  if (value.is_regular() && value.pattern != 0) {
    return of_lanes(traced.lanes.patterns[value.pattern], value);
  }
  if (value.producer == k_none || depth > k_deepest_condition) {
    return {};
  }
  const Instruction& writer = traced.instruction(value.producer);
  const bool is_first_result =
      writer.results[0].kind == operand.kind && writer.results[0].value == operand.value;
  Odds odds;
  if ((writer.operation == Operation::isetp || writer.operation == Operation::fsetp) && is_first_result) {
    odds = odds_of_test(traced, value.producer, depth);
  } else if (writer.operation == Operation::plop3 && is_first_result) {
    odds = odds_of_logic(traced, value.producer, depth);
  } else if (traced.mask_of(value)) {
    odds = odds_of_clear_bits(value).opposite();
  }
  return operand.negated ? odds.opposite() : odds;
}

} // namespace

Odds odds_of_guard(const TracedFunction& traced, Index at) {
  const auto [operand, value] = traced.condition_of(at);
  if (traced.instruction(at).conditional && operand.kind == sass::Operand::Kind::none) {
    return by_habit(k_almost_never); // BRA.DIV, taken only where a warp has split.
  }
  return odds_of_predicate(traced, operand, value, 0);
}

} // namespace kb::hazards
