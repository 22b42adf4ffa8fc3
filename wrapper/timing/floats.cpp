#include "timing/floats.hpp"

#include "timing/assumptions.hpp"

#include <algorithm>
#include <cmath>

// Floats are worked out because indices, branches and integer divisions depend on them. Only operations that
// IEEE 754 defines exactly are used, so that every computer gives the same verdict. Other results are made
// up.

namespace kb::timing {

namespace {

using sass::Type;
using Word = std::uint32_t;

constexpr Word k_sign = 0x80000000;
constexpr Word k_high_half_of_one = 0x3ff00000;

/// What is too small to be normal is zero, and what is no finite number is 1, so that data stays plausible.
Word plausible_bits(float number) {
  const Word bits = bits_of(number);
  const Word exponent = bits >> 23 & 0xff;
  return exponent == 0 ? 0 : exponent == 0xff ? bits_of(1) : bits;
}

/// By powers of two, with a straight line between them.
float rough_exp2(float x) {
  const float kept = std::clamp(x, -100.0F, 100.0F);
  return as_float(static_cast<Word>((kept + 127) * 0x1p23F));
}

float rough_log2(float x) {
  return static_cast<float>(bits_of(x) & ~k_sign) * 0x1p-23F - 127;
}

float apply(sass::MathFunction function, float x) {
  using sass::MathFunction;
  switch (function) {
  case MathFunction::rcp:
    return x == 0 ? 1 : 1 / x;
  case MathFunction::rsq:
    return x == 0 ? 1 : 1 / std::sqrt(std::abs(x));
  case MathFunction::sqrt:
    return std::sqrt(std::abs(x));
  case MathFunction::ex2:
    return rough_exp2(as_float(plausible_bits(x)));
  case MathFunction::lg2:
    return rough_log2(x);
  default:
    return 2 * (as_float(made_up(bits_of(x))) - 1);
  }
}

double rounded(double number, sass::Rounding rounding) {
  switch (rounding) {
  case sass::Rounding::down:
    return std::floor(number);
  case sass::Rounding::up:
    return std::ceil(number);
  case sass::Rounding::to_zero:
    return std::trunc(number);
  default:
    return std::nearbyint(number);
  }
}

double double_from(Word low, Word high) {
  const auto number = std::bit_cast<double>(std::uint64_t{high} << 32 | low);
  return std::isnormal(number) || number == 0 ? number : 1;
}

double number_from(const Instruction& instruction, Word low, Word high) {
  const std::uint64_t both = std::uint64_t{high} << 32 | low;
  switch (instruction.from) {
  case Type::f32:
    return as_float(plausible_bits(as_float(low)));
  case Type::f64:
    return double_from(low, high);
  case Type::i64:
    return instruction.is_signed ? static_cast<double>(static_cast<std::int64_t>(both))
                                 : static_cast<double>(both);
  case Type::i32:
    return instruction.is_signed ? static_cast<double>(static_cast<std::int32_t>(low))
                                 : static_cast<double>(low);
  default:
    return low & (instruction.from == Type::i8 ? 0xff : 0xffff);
  }
}

std::uint64_t converted(const Instruction& instruction, double number) {
  const double whole = rounded(number, instruction.rounding);
  const double result = instruction.from == instruction.to ? whole : number;
  if (instruction.to == Type::f32) {
    return plausible_bits(static_cast<float>(std::clamp(result, -0x1p127, 0x1p127)));
  }
  if (instruction.to == Type::f64) {
    return std::bit_cast<std::uint64_t>(result);
  }
  const double range = instruction.to == Type::i64 ? 0x1.fffffp63 : 0x1p32 - 1;
  return instruction.is_signed
             ? static_cast<std::uint64_t>(static_cast<std::int64_t>(std::clamp(whole, -range / 2, range / 2)))
             : static_cast<std::uint64_t>(std::clamp(whole, 0.0, range));
}

void convert(const Instruction& instruction, Value low, Warp& warp) {
  const Value high = warp.read(instruction.sources[0], 1);
  low = instruction.from == Type::f32 ? float_source(instruction.sources[0], low, warp) : low;
  for (unsigned word = 0; word < std::min<unsigned>(instruction.results[0].count, 2); ++word) {
    const auto compute = [&](Word a, Word b) {
      return static_cast<Word>(converted(instruction, number_from(instruction, a, b)) >> 32 * word);
    };
    Value result = warp.map(compute, low, high);
    result.origins &= ~k_unbounded;
    warp.write(instruction.results[0], result, word);
  }
}

Value compute_float(const Instruction& instruction, const Inputs& inputs, Warp& warp) {
  const auto source = [&](std::size_t place) {
    return float_source(instruction.sources[place], inputs[place], warp);
  };
  const auto on_floats = [&](const auto& compute, const auto&... values) {
    return warp.map([&](auto... words) { return plausible_bits(compute(as_float(words)...)); }, values...);
  };
  switch (instruction.operation) {
  case Operation::fadd:
    return on_floats(std::plus(), source(0), source(1));
  case Operation::fmul:
    return on_floats(std::multiplies(), source(0), source(1));
  case Operation::ffma:
    // The product of two floats is exact as a double, so it does not matter whether this is fused.
    return on_floats([](double a, double b, double c) { return static_cast<float>(a * b + c); }, source(0),
                     source(1), source(2));
  case Operation::fmnmx: {
    const bool wants_least = has(warp.test(instruction.sources[2]).holds, 0);
    return on_floats([=](float a, float b) { return (a < b) == wants_least ? a : b; }, source(0), source(1));
  }
  default:
    return on_floats([&](float a) { return apply(instruction.function, a); }, source(0));
  }
}

/// An addition, a multiplication or both.
void compute_double(const Instruction& instruction, Warp& warp) {
  const auto halves = [&](std::size_t place) {
    const Operand& operand = instruction.sources[place];
    const bool is_high_half = operand.kind == Operand::Kind::immediate;
    return std::pair(is_high_half ? Value() : warp.read(operand),
                     float_source(operand, warp.read(operand, is_high_half ? 0 : 1), warp));
  };
  const std::pair one = {Value(), Value{k_high_half_of_one}};
  const bool adds = instruction.operation == Operation::fadd;
  const auto [a, b, c] = std::array{halves(0), adds ? one : halves(1), halves(adds ? 1 : 2)};
  std::array<Value, 2> result;
  for (unsigned word = 0; word < 2; ++word) {
    const auto compute = [=](Word a0, Word a1, Word b0, Word b1, Word c0, Word c1) {
      const double sum = std::fma(double_from(a0, a1), double_from(b0, b1), double_from(c0, c1));
      return static_cast<Word>(std::bit_cast<std::uint64_t>(std::isfinite(sum) ? sum : 1) >> 32 * word);
    };
    result[word] = warp.map(compute, a.first, a.second, b.first, b.second, c.first, c.second);
    result[word].origins &= ~k_unbounded;
  }
  warp.write(instruction.results[0], result[0], 0);
  warp.write(instruction.results[0], result[1], 1);
}

bool has_doubles(const Instruction& instruction) {
  return instruction.category == Category::fp64 || instruction.function == sass::MathFunction::rcp64h ||
         instruction.function == sass::MathFunction::rsq64h;
}

} // namespace

Value float_source(const Operand& operand, Value value, Warp& warp) {
  if (value.is(k_argument) && value.bits != 0) {
    value.bits = bits_of(assumed::k_float_argument);
  }
  value.origins &= ~k_unbounded;
  if (!operand.float_absolute && !operand.float_negated) {
    return value;
  }
  const Word kept = operand.float_absolute ? ~k_sign : ~Word{0};
  const Word flipped = operand.float_negated ? k_sign : 0;
  return warp.map([=](Word word) { return (word & kept) ^ flipped; }, value);
}

bool run_floats(const Instruction& instruction, const Inputs& inputs, Warp& warp) {
  switch (instruction.operation) {
  case Operation::convert:
    if (instruction.from == Type::narrow || instruction.to == Type::narrow) {
      return false;
    }
    convert(instruction, inputs[0], warp);
    return true;
  case Operation::fadd:
  case Operation::fmul:
  case Operation::ffma:
  case Operation::fmnmx:
  case Operation::mufu:
    break;
  default:
    return false;
  }
  if (instruction.category == Category::fp64) {
    compute_double(instruction, warp);
    return true;
  }
  if (instruction.category == Category::half || has_doubles(instruction) ||
      instruction.results[0].count > 1) {
    return false;
  }
  Value result = compute_float(instruction, inputs, warp);
  if (instruction.saturates) {
    result = warp.map([](Word word) { return bits_of(std::clamp(as_float(word), 0.0F, 1.0F)); }, result);
  }
  warp.write(instruction.results[0], result);
  return true;
}

void make_up_results(const Instruction& instruction, const Inputs& inputs, Warp& warp) {
  if (std::ranges::count(instruction.results, Operand::Kind::none, &Operand::kind) ==
      std::ssize(instruction.results)) {
    return;
  }
  Value data = warp.map([](Word a, Word b, Word c) { return made_up(a + 3 * b + 5 * c); }, inputs[0],
                        inputs[1], inputs[2]);
  data.origins = k_loaded;
  const bool is_double = has_doubles(instruction);
  const Value high =
      is_double ? warp.map([](Word word) { return k_high_half_of_one + word % 0x80000; }, data) : data;
  for (const Operand& result : instruction.results) {
    for (unsigned word = 0; word < result.count; ++word) {
      warp.write(result, word + 1 == result.count ? high : data, word);
    }
    warp.write(result, Predicate{.holds = k_everyone, .origins = k_loaded | k_unbounded});
  }
}

} // namespace kb::timing
