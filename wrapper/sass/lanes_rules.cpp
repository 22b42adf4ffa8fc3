#include "sass/lanes_rules.hpp"

#include <algorithm>

namespace kb::sass {
namespace {

using Three = std::array<Value, 3>;

/// A multiplier below this scales an index. One above it may be the reciprocal of a constant divisor.
constexpr std::uint32_t k_largest_scale = 1 << 16;

constexpr int k_lane_bits = 5;
constexpr std::uint32_t k_sign_bit = 31;
constexpr std::uint8_t k_a_and_b = 0xc0;

std::uint32_t salt_of(const Instruction& instruction) {
  // The mnemonic's letters, since its address differs from run to run.
  auto salt = static_cast<std::uint32_t>(instruction.table << 8 | instruction.shift);
  for (const char* letter = instruction.mnemonic; *letter != 0; ++letter) {
    salt = salt * 31 + static_cast<std::uint32_t>(*letter);
  }
  return salt;
}

/// The numbers in the lanes of a typical warp: the true ones, or the offsets above `guess`.
LaneNumbers typical_numbers(const Patterns& patterns, const Value& value, std::uint32_t guess) {
  LaneNumbers numbers = value.exact ? patterns[value.pattern] : patterns.from_zero(value.pattern);
  const std::uint32_t base = value.exact ? value.base : value.pattern == 0 ? guess : 0;
  for (std::uint32_t& number : numbers) {
    number += base;
  }
  return numbers;
}

/// Applies `compute` in each lane of a typical warp. A uniform input that is not exact is taken as `guess`.
template <class Compute>
Value lane_by_lane(Patterns& patterns, const Three& inputs, std::uint32_t salt, const Compute& compute,
                   std::uint32_t guess = 0) {
  Value result = opaque(inputs, salt);
  if (std::ranges::all_of(inputs, &Value::is_constant)) {
    return constant_value(compute(inputs[0].base, inputs[1].base, inputs[2].base));
  }
  if (result.is_uniform() || !std::ranges::all_of(inputs, &Value::is_regular)) {
    return result;
  }
  LaneNumbers numbers = typical_numbers(patterns, inputs[0], guess);
  const LaneNumbers second = typical_numbers(patterns, inputs[1], guess);
  const LaneNumbers third = typical_numbers(patterns, inputs[2], guess);
  for (std::size_t lane = 0; lane < k_warp_size; ++lane) {
    numbers[lane] = compute(numbers[lane], second[lane], third[lane]);
  }
  Value typical = patterns.value_of(numbers);
  inherit(typical, result);
  typical.exact = typical.exact && std::ranges::all_of(inputs, &Value::exact);
  typical.base += typical.exact ? 0 : result.base;
  typical.pitched = typical.pattern != 0 && std::ranges::any_of(inputs, &Value::pitched);
  return typical;
}

/// The high half of a 64-bit index or address, which no warp's lanes differ in unless they hold data.
Value high_half(std::span<const Value> inputs, std::uint32_t salt) {
  const Value result = opaque(inputs, salt);
  if (!std::ranges::all_of(inputs, &Value::is_regular)) {
    return result;
  }
  Value uniform = uniform_value(result.base, 0);
  inherit(uniform, result);
  return uniform;
}

std::uint32_t apply_table(std::uint8_t table, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  std::uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const std::uint32_t matches = (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    result |= (table >> row & 1) != 0 ? matches : 0;
  }
  return result;
}

/// The bits of a logic operation's result that depend on its inputs that are not constants.
std::uint32_t open_bits(std::uint8_t table, const Three& inputs) {
  std::uint32_t ever_set = 0;
  std::uint32_t ever_clear = 0;
  for (unsigned choice = 0; choice < 8; ++choice) {
    const auto pick = [&](unsigned at) {
      const Value& input = inputs[at];
      return input.is_constant() ? input.base : (choice >> at & 1) != 0 ? ~0U : 0U;
    };
    const std::uint32_t result = apply_table(table, pick(0), pick(1), pick(2));
    ever_set |= result;
    ever_clear |= ~result;
  }
  return ever_set & ever_clear;
}

/// The bits that can differ between lanes, in any of the inputs.
std::uint32_t varying_bits(const Patterns& patterns, const Three& inputs) {
  std::uint32_t bits = 0;
  for (const Value& input : inputs) {
    bits |= input.data_bits;
    if (input.pattern != 0) {
      bits |= bits_up_to(std::ranges::max(patterns.from_zero(input.pattern)));
    }
  }
  return bits;
}

Value logic(Patterns& patterns, std::uint8_t table, const Three& inputs) {
  const auto compute = [table](auto a, auto b, auto c) { return apply_table(table, a, b, c); };
  Value result = lane_by_lane(patterns, inputs, table, compute);
  if (result.exact || std::ranges::all_of(inputs, &Value::is_uniform)) {
    return result;
  }
  const std::uint32_t open = open_bits(table, inputs);
  const auto& [first, mask, unused] = inputs;
  if (table == k_a_and_b && mask.is_constant() && ~mask.base < k_warp_size && first.is_regular()) {
    // As in `i & ~31`. The stand-in goes through, so that `i` less this is known to be the lane.
    result.base = first.base & mask.base;
  }
  if (!result.is_regular()) {
    result.data_bits &= open & varying_bits(patterns, inputs);
    return result;
  }
  const auto guesses =
      std::ranges::count_if(inputs, [](const Value& v) { return v.is_uniform() && !v.exact; });
  if (result.is_uniform() && guesses > 0) {
    // Zero hid the lanes, so the run-time number is a mask.
    result = lane_by_lane(patterns, inputs, table, compute, ~0U);
    return result.is_uniform() && guesses > 1 ? unknown_value(result.base) : result;
  }
  if (guesses == 0 && std::popcount(open) <= k_lane_bits && (open & ~varying_bits(patterns, inputs)) == 0) {
    // As in `i & 31`: the mask keeps no bit that tells one warp or block from another.
    result.origins &= static_cast<Origins>(~(k_from_thread | k_from_block | k_from_launch));
    result.exact = result.origins == 0 && result.loop_depth == 0;
    result.base -= result.exact ? opaque(inputs, table).base : 0;
  }
  return result;
}

/// The low word of high:low shifted right by a constant of up to 63.
Value shift_right(Patterns& patterns, const Value& low, const Value& high, std::uint32_t by, bool is_signed) {
  const auto compute = [is_signed](std::uint32_t a, std::uint32_t c, std::uint32_t count) {
    const std::uint64_t pair = std::uint64_t{c} << 32 | a;
    const auto signed_pair = static_cast<std::int64_t>(pair);
    return static_cast<std::uint32_t>(is_signed ? static_cast<std::uint64_t>(signed_pair >> count)
                                                : pair >> count);
  };
  const bool shifts_high = by >= 32;
  const Value& shifted = shifts_high ? high : low;
  if (shifts_high && by % 32 == k_sign_bit && shifted.is_regular() && !shifted.exact && !shifted.pitched &&
      shifted.pattern != 0) {
    return constant_value(0); // An index is not negative.
  }
  Value result = lane_by_lane(patterns, {low, high, constant_value(by)}, 0, compute);
  if (result.is_regular() && !result.exact && by % 32 <= k_lane_bits) {
    result.base = shifted.base >> by % 32; // As for `i & ~31`.
  }
  if (result.kind == Value::Kind::data && low.pattern == 0 && high.pattern == 0) {
    result.data_bits = compute(low.data_bits, high.data_bits, by);
  }
  return result;
}

Value shift(Patterns& patterns, const Instruction& instruction, const Three& inputs) {
  const auto& [low, by, high] = inputs;
  if (!by.is_constant() || by.base >= 32) {
    const Value result = opaque(inputs, salt_of(instruction));
    const bool shifts_lanes = low.pattern != 0 || high.pattern != 0;
    return shifts_lanes ? unknown_value(result.base) : result;
  }
  if (instruction.operation == Operation::shr) {
    return shift_right(patterns, low, high, by.base + (instruction.high ? 32 : 0), instruction.is_signed);
  }
  if (instruction.high) {
    return shift_right(patterns, low, high, 32 - by.base, false);
  }
  return multiply(patterns, low, constant_value(1U << by.base));
}

/// The high half of a * b + c.
Value high_product(Patterns& patterns, const Step& step) {
  const auto& [a, b, c, unused] = step.inputs.sources;
  const auto is_reciprocal = [](const Value& v) { return v.is_constant() && v.base >= k_largest_scale; };
  if (!is_reciprocal(a) && !is_reciprocal(b)) {
    // Also a division by a run-time number, which a typical warp's lanes do not straddle.
    const Value result = high_half(std::array{a, b, c, step.high_addend}, salt_of(step.instruction));
    const bool is_quotient = step.instruction.operation == Operation::imad_hi;
    return is_quotient && (a.pitched || b.pitched) ? unknown_value(result.base) : result;
  }
  const auto compute = [&](std::uint32_t x, std::uint32_t y, std::uint32_t) {
    const auto signed_product = std::int64_t{static_cast<std::int32_t>(x)} * static_cast<std::int32_t>(y);
    const auto product =
        step.instruction.is_signed ? static_cast<std::uint64_t>(signed_product) : std::uint64_t{x} * y;
    return static_cast<std::uint32_t>(product >> 32);
  };
  const Value product = lane_by_lane(patterns, {a, b, constant_value(0)}, 1, compute);
  Value sum = add(patterns, product, step.high_addend);
  sum.exact = sum.exact && c.is_constant() && c.base == 0; // The low halves could carry.
  return sum;
}

Value minimum_or_maximum(Patterns& patterns, const Step& step) {
  const auto& [a, b, is_minimum, unused] = step.inputs.sources;
  if (!is_minimum.is_constant() || step.rest.kind != Value::Kind::unset) {
    return opaque(step.inputs.sources, salt_of(step.instruction));
  }
  if (a.exact && b.exact) {
    const auto compute = [&](std::uint32_t x, std::uint32_t y, std::uint32_t wants_less) {
      const bool less =
          step.instruction.is_signed ? static_cast<std::int32_t>(x) < static_cast<std::int32_t>(y) : x < y;
      return less == (wants_less != 0) ? x : y;
    };
    return lane_by_lane(patterns, {a, b, is_minimum}, 0, compute);
  }
  // A typical warp's index is within its limits.
  const auto is_index = [](const Value& v) {
    return v.pattern != 0 || (v.origins & (k_from_thread | k_from_block)) != 0;
  };
  if (a.is_regular() && b.is_regular() && is_index(a) != is_index(b)) {
    Value index = is_index(a) ? a : b;
    inherit(index, is_index(a) ? b : a);
    index.exact = false;
    return index;
  }
  Value result = join(a, b, stand_in(a.base + is_minimum.base, b.base));
  if (result.kind == Value::Kind::data && is_minimum.base != 0 && b.is_constant()) {
    result.data_bits &= bits_up_to(b.base);
  }
  return result;
}

template <class Number>
bool holds(Comparison comparison, Number a, Number b) {
  // The enumerators are a mask of the outcomes less, equal and greater.
  const unsigned outcome = a < b ? 1 : a == b ? 2 : 4;
  return (static_cast<unsigned>(comparison) & outcome) != 0;
}

Value compare_integers(Patterns& patterns, Comparison comparison, bool is_signed, const Value& a,
                       const Value& b) {
  const Three inputs = {a, b, constant_value(0)};
  const auto salt = static_cast<std::uint32_t>(comparison);
  if (a.exact && b.exact) {
    return lane_by_lane(patterns, inputs, salt, [&](std::uint32_t x, std::uint32_t y, std::uint32_t) {
      const bool result = is_signed
                              ? holds(comparison, static_cast<std::int32_t>(x), static_cast<std::int32_t>(y))
                              : holds(comparison, x, y);
      return static_cast<std::uint32_t>(result);
    });
  }
  const Value difference = add(patterns, a, multiply(patterns, b, constant_value(~0U)));
  if (!difference.is_regular() || difference.pattern == 0 || difference.pitched ||
      patterns.is_monotonic(difference.pattern)) {
    return high_half(inputs, salt);
  }
  // The lanes go round, as in `i % 3`, so every warp is split. Which lanes pass differs from warp to warp.
  LaneNumbers numbers = patterns.from_zero(difference.pattern);
  const bool is_equality = comparison == Comparison::eq || comparison == Comparison::ne;
  const std::uint32_t pivot = is_equality ? 0 : std::ranges::max(numbers);
  for (std::uint32_t& number : numbers) {
    number = holds(comparison, 2 * number, pivot) ? 1 : 0;
  }
  Value result = patterns.value_of(numbers);
  inherit(result, difference);
  return result;
}

/// `table` applied to three predicates. One that is uniform but not exact leaves the lanes' own part.
Value combine_predicates(Patterns& patterns, std::uint8_t table, const Three& inputs) {
  const auto compute = [table](auto a, auto b, auto c) { return apply_table(table, a, b, c) & 1; };
  const Value result = lane_by_lane(patterns, inputs, table, compute);
  const bool may_hide_lanes = result.is_uniform() && !std::ranges::all_of(inputs, &Value::is_uniform);
  return may_hide_lanes ? lane_by_lane(patterns, inputs, table, compute, 1) : result;
}

Outputs comparison_outputs(Patterns& patterns, const Step& step) {
  constexpr std::array<std::uint8_t, 3> k_with_test = {0xc0, 0xfc, 0x3c};     // a & b, a | b, a ^ b
  constexpr std::array<std::uint8_t, 3> k_with_opposite = {0x0c, 0xcf, 0xc3}; // The same with ~a.
  const Instruction& instruction = step.instruction;
  const auto& [a, b, other, low_halves] = step.inputs.sources;
  Value test;
  if (instruction.operation == Operation::fsetp || instruction.comparison == Comparison::other) {
    test = opaque(std::array{a, b}, static_cast<std::uint32_t>(instruction.comparison));
  } else if (instruction.extended) {
    test = join(high_half(std::array{a, b}, 0), low_halves, stand_in(a.base, low_halves.base));
  } else {
    test = compare_integers(patterns, instruction.comparison, instruction.is_signed, a, b);
  }
  const auto how = std::min<std::size_t>(static_cast<std::size_t>(instruction.combination), 2);
  const Three inputs = {test, other, constant_value(0)};
  const bool stands_alone =
      instruction.combination == Combination::both && other.is_constant() && other.base == 1;
  Outputs outputs = {.first = stands_alone ? test : combine_predicates(patterns, k_with_test[how], inputs)};
  if (instruction.results[1].kind != Operand::Kind::none) {
    outputs.second = combine_predicates(patterns, k_with_opposite[how], inputs);
  }
  return outputs;
}

Outputs load_outputs(const Step& step) {
  const Memory& memory = step.instruction.memory;
  const Value& address = step.inputs.address;
  if (memory.space == Space::constant && address.is_constant()) {
    return {constant_memory_value(step.arch, memory.bank, address.base),
            constant_memory_value(step.arch, memory.bank, address.base + 4)};
  }
  Value loaded = opaque(std::span(&address, 1), step.index);
  if (memory.space == Space::local || memory.space == Space::texture) {
    loaded = unknown_value(loaded.base); // The same local address is another cell in each lane.
  }
  loaded.origins |= k_from_memory;
  loaded.loop_depth = static_cast<std::uint8_t>(step.loop_depth);
  if (memory.bytes < 4) {
    loaded.data_bits &= (1U << 8 * memory.bytes) - 1;
  }
  return {loaded, opaque(std::span(&loaded, 1), 1)};
}

Outputs opaque_outputs(const Step& step) {
  Value result = opaque(step.inputs.sources, salt_of(step.instruction));
  if (step.rest.kind != Value::Kind::unset) {
    result = opaque(std::array{result, step.rest}, 0);
  }
  Value next = result;
  next.base = ~result.base;
  return {result, next, next};
}

/// For results that come from other lanes or other threads.
Outputs exchanged_outputs(const Step& step, Value::Kind kind) {
  Value result = opaque(step.inputs.sources, step.index);
  result.kind = kind;
  result.data_bits = kind == Value::Kind::data ? ~0U : 0;
  result.loop_depth = static_cast<std::uint8_t>(step.loop_depth);
  return {result, result, result};
}

Outputs shuffle_outputs(const Step& step) {
  constexpr std::uint32_t k_whole_warp = 31;
  const auto& [value, lane, segments, unused] = step.inputs.sources;
  const bool is_broadcast = step.instruction.shuffle == Shuffle::index && lane.is_uniform() &&
                            segments.is_constant() && segments.base == k_whole_warp;
  const Value::Kind moved = value.kind == Value::Kind::data ? Value::Kind::data : Value::Kind::unknown;
  Outputs outputs =
      exchanged_outputs(step, is_broadcast || value.is_uniform() ? Value::Kind::regular : moved);
  outputs.predicate = unknown_value(step.index);
  return outputs;
}

/// The low word of an integer operation that is followed; unset for any other.
Value integer_result(Patterns& patterns, const Step& step) {
  const Instruction& instruction = step.instruction;
  const auto& [a, b, c, unused] = step.inputs.sources;
  const std::uint32_t by = instruction.shift % 32U;
  switch (instruction.operation) {
  case Operation::iadd3:
    return c.is_constant() && c.base == 0 ? add(patterns, a, b) : add(patterns, add(patterns, a, b), c);
  case Operation::imad:
  case Operation::imad_wide:
    return add(patterns, multiply(patterns, a, b), c);
  case Operation::imad_hi:
    return high_product(patterns, step);
  case Operation::lea:
    return add(patterns, multiply(patterns, a, constant_value(1U << by)), b);
  case Operation::lea_hi:
    return add(patterns, shift_right(patterns, a, c, 32 - by, false), b);
  case Operation::shl:
  case Operation::shr:
    return shift(patterns, instruction, {a, b, c});
  case Operation::lop3:
    return logic(patterns, instruction.table, {a, b, c});
  case Operation::iabs:
    return a.exact ? Value() : a; // Indices and sizes are not negative.
  case Operation::imnmx:
    return minimum_or_maximum(patterns, step);
  default:
    return {};
  }
}

Outputs integer_outputs(Patterns& patterns, const Step& step) {
  const Instruction& instruction = step.instruction;
  if (instruction.extended) {
    const Value high = high_half(step.inputs.sources, salt_of(instruction));
    return {high, high, high};
  }
  Outputs outputs = {.first = integer_result(patterns, step)};
  if (outputs.first.kind == Value::Kind::unset) {
    return opaque_outputs(step);
  }
  if (instruction.results[0].count > 1) {
    const bool is_product = instruction.operation == Operation::imad_wide;
    outputs.second = is_product ? high_product(patterns, step) : high_half(step.inputs.sources, 0);
  }
  if (instruction.results[1].kind != Operand::Kind::none ||
      instruction.results[2].kind != Operand::Kind::none) {
    const bool tests_bits = instruction.operation == Operation::lop3;
    outputs.predicate =
        tests_bits ? compare_integers(patterns, Comparison::ne, false, outputs.first, constant_value(0))
                   : high_half(step.inputs.sources, 1);
  }
  return outputs;
}

} // namespace

Value constant_memory_value(int arch, std::uint32_t bank, std::uint32_t offset) {
  // Bank 0 holds blockDim and gridDim in six words, which Blackwell moved.
  constexpr std::uint32_t k_launch_bytes = 24;
  const std::uint32_t launch = arch >= 100 ? 0x360 : 0;
  if (bank == 0 && offset - launch < k_launch_bytes) {
    return uniform_value(offset == launch ? k_block_width : stand_in(0, offset - launch), k_from_launch);
  }
  return uniform_value(stand_in(bank + 1, offset), k_from_parameter);
}

Value special_value(Patterns& patterns, std::uint32_t number) {
  const auto special = static_cast<Special>(number);
  const std::uint32_t base = stand_in(~0U, number);
  switch (special) {
  case Special::lane:
  case Special::thread_x: {
    LaneNumbers lanes{};
    for (std::uint32_t lane = 0; lane < k_warp_size; ++lane) {
      lanes[lane] = lane;
    }
    const Value warp =
        special == Special::lane ? constant_value(0) : uniform_value(base * k_warp_size, k_from_thread_x);
    return add(patterns, patterns.value_of(lanes), warp);
  }
  case Special::thread_y:
  case Special::thread_z:
    return uniform_value(base, k_from_thread_yz);
  case Special::block_x:
    return uniform_value(base, k_from_block_x);
  case Special::block_y:
  case Special::block_z:
    return uniform_value(base, k_from_block_yz);
  default:
    const bool is_lane_mask = special >= Special::lane_mask_eq && special <= Special::lane_mask_ge;
    return is_lane_mask ? unknown_value(base) : uniform_value(base, 0);
  }
}

Value select(Patterns& patterns, const Value& condition, const Value& one, const Value& other) {
  if (condition.is_constant()) {
    return condition.base != 0 ? one : other;
  }
  if (one.kind == Value::Kind::unset || other.kind == Value::Kind::unset) {
    return join(one, other, 0);
  }
  if (condition.is_uniform()) {
    Value either = join(one, other, stand_in(one.base + condition.base, other.base));
    either.loop_depth = std::max(either.loop_depth, condition.loop_depth);
    return either;
  }
  const Three inputs = {condition, one, other};
  if (std::ranges::all_of(inputs, &Value::exact)) {
    return lane_by_lane(patterns, inputs, 0, [](auto test, auto a, auto b) { return test != 0 ? a : b; });
  }
  const Value mixed = opaque(inputs, 0);
  return std::ranges::all_of(inputs, &Value::is_regular) ? unknown_value(mixed.base) : mixed;
}

Outputs evaluate(Patterns& patterns, const Step& step) {
  const Instruction& instruction = step.instruction;
  const auto& [a, b, c, unused] = step.inputs.sources;
  switch (instruction.operation) {
  case Operation::unknown:
    return {};
  case Operation::mov:
  case Operation::s2r:
    return {a, instruction.results[0].count > 1 ? high_half(std::array{a, b, step.rest}, 0) : Value()};
  case Operation::sel:
    return {select(patterns, c, a, b), high_half(step.inputs.sources, 0)};
  case Operation::isetp:
  case Operation::fsetp:
    return comparison_outputs(patterns, step);
  case Operation::plop3:
    return {combine_predicates(patterns, instruction.table, {a, b, c}), opaque_outputs(step).first};
  case Operation::load:
    return load_outputs(step);
  case Operation::atomic:
  case Operation::mma:
    return exchanged_outputs(step, Value::Kind::data);
  case Operation::shuffle:
    return shuffle_outputs(step);
  case Operation::vote:
    return exchanged_outputs(step, Value::Kind::regular);
  case Operation::other:
    return instruction.category == Category::warp ? exchanged_outputs(step, Value::Kind::unknown)
                                                  : opaque_outputs(step);
  default:
    return integer_outputs(patterns, step);
  }
}

} // namespace kb::sass
