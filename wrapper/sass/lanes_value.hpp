#pragma once

#include "sass/flow.hpp"

#include <bit>
#include <unordered_map>

// What is known of one register across the 32 lanes of a warp, and arithmetic on that knowledge.

namespace kb::sass {

constexpr std::uint32_t k_warp_size = 32;
using LaneNumbers = std::array<std::uint32_t, k_warp_size>;

/// What a value was computed from, as bits.
using Origins = std::uint8_t;
constexpr Origins k_from_thread_x = 1 << 0; ///< The part of threadIdx.x that tells warps apart.
constexpr Origins k_from_thread_yz = 1 << 1;
constexpr Origins k_from_block_x = 1 << 2;
constexpr Origins k_from_block_yz = 1 << 3;
constexpr Origins k_from_launch = 1 << 4; ///< blockDim and gridDim.
constexpr Origins k_from_parameter = 1 << 5;
constexpr Origins k_from_memory = 1 << 6;
constexpr Origins k_from_thread = k_from_thread_x | k_from_thread_yz;
constexpr Origins k_from_block = k_from_block_x | k_from_block_yz;

/// In lane l, a register holds base + offsets[l], plus in `data` a number that only the run can tell.
/// A predicate holds 0 or 1. Of a 64-bit address only the low half is followed.
struct Value {
  /// From most to least known.
  enum class Kind : std::uint8_t {
    unset,   ///< Nothing has reached it yet.
    regular, ///< The offsets say all about how it varies.
    data,    ///< It also varies with what each lane loaded or computed.
    unknown, ///< It may or may not vary.
  };

  /// Unless `exact`, a stand-in for a number that all lanes share. Stand-ins go through additions and
  /// multiplications as numbers do, so two that are equal or near belong to values that are so too.
  std::uint32_t base = 0;
  std::uint32_t data_bits = 0; ///< The bits that the `data` part can have.
  Index producer = k_none;     ///< The instruction that wrote it; none where paths with two writers meet.
  std::uint16_t pattern = 0;   ///< Its offsets, in `Patterns`. Zero if they are all zero.
  Kind kind = Kind::unset;
  Origins origins = 0;
  std::uint8_t loop_depth = 0; ///< Of the innermost loop that it changes in.
  bool exact = false;
  bool pitched = false; ///< The offsets were multiplied by a stand-in: only which of them differ is known.

  bool is_regular() const { return kind == Kind::regular; }
  bool is_uniform() const { return is_regular() && pattern == 0; }
  bool is_constant() const { return is_uniform() && exact; }
  /// Whether lanes are known to differ, or to hold their own data.
  bool varies() const { return kind == Kind::data || (is_regular() && pattern != 0); }
};

/// The distinct sets of offsets in one function. Lane 0's offset is always zero.
class Patterns {
public:
  Patterns();

  const LaneNumbers& operator[](std::uint16_t pattern) const { return m_offsets[pattern]; }
  /// The offsets, read as signed and raised so that the least is zero.
  LaneNumbers from_zero(std::uint16_t pattern) const;
  /// Whether the offsets never fall, or never rise.
  bool is_monotonic(std::uint16_t pattern) const;

  /// The exact value with these numbers in its lanes; unknown once the table is full.
  Value value_of(const LaneNumbers& numbers);

private:
  std::vector<LaneNumbers> m_offsets;
  std::unordered_multimap<std::uint32_t, std::uint16_t> m_by_hash;
};

/// A stand-in that depends on both numbers, and is far from any other. It is odd, so products lose no bits.
constexpr std::uint32_t stand_in(std::uint32_t one, std::uint32_t other) {
  constexpr std::uint64_t k_golden_ratio = 0x9e3779b97f4a7c15;
  std::uint64_t mixed = ((std::uint64_t{one} << 32 | other) + 1) * k_golden_ratio;
  mixed = (mixed ^ mixed >> 32) * k_golden_ratio;
  return static_cast<std::uint32_t>(mixed >> 32) | 1;
}

/// Whether two stand-ins differ by a constant. Unrelated ones are this near once in 30,000 times.
constexpr bool are_near(std::uint32_t one, std::uint32_t other) {
  constexpr std::uint32_t k_reach = 1 << 16;
  return one - other + k_reach <= 2 * k_reach;
}

/// All the bits up to the highest one of `number`.
constexpr std::uint32_t bits_up_to(std::uint32_t number) {
  return number == 0 ? 0 : ~0U >> std::countl_zero(number);
}

constexpr Value constant_value(std::uint32_t number) {
  return {.base = number, .kind = Value::Kind::regular, .exact = true};
}

constexpr Value uniform_value(std::uint32_t base, Origins origins) {
  return {.base = base, .kind = Value::Kind::regular, .origins = origins};
}

constexpr Value unknown_value(std::uint32_t base) {
  return {.base = base, .kind = Value::Kind::unknown};
}

/// Notes that `result` was computed from `input`.
inline void inherit(Value& result, const Value& input) {
  result.origins |= input.origins;
  result.loop_depth = std::max(result.loop_depth, input.loop_depth);
}

/// The result of an operation that is not followed: it varies if an input does. `salt` names the operation.
inline Value opaque(std::span<const Value> inputs, std::uint32_t salt) {
  constexpr std::uint32_t k_mixer = 0x85ebca6b;
  Value result = uniform_value(salt, 0);
  for (const Value& input : inputs) {
    inherit(result, input);
    result.base = std::rotl(result.base, 11) * k_mixer + input.base + input.pattern;
    result.kind =
        std::max(result.kind, input.pattern != 0 ? std::max(input.kind, Value::Kind::data) : input.kind);
  }
  result.base = stand_in(result.base, salt);
  result.data_bits = result.kind == Value::Kind::data ? ~0U : 0;
  return result;
}

Value add(Patterns& patterns, const Value& one, const Value& other);
Value multiply(Patterns& patterns, const Value& one, const Value& other);

/// What is known of a value that is one or the other in all lanes alike. Of a regular value and a uniform one
/// it is the regular one, as after a clamp. `base` is the stand-in if they differ.
Value join(const Value& one, const Value& other, std::uint32_t base);

} // namespace kb::sass
