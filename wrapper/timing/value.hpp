#pragma once

#include "sass/flow.hpp"

#include <bit>

// The model runs one warp on real numbers. Beside its 32 lanes it computes a few probes: what the first lane
// of another warp or block would have. They show who shares which data, and follow lane 0 at each branch.

namespace kb::timing {

using sass::Category;
using sass::Index;
using sass::Instruction;
using sass::k_none;
using sass::Operand;
using sass::Operation;
using sass::Space;

constexpr std::size_t k_lanes = 32;

enum Probe : std::uint8_t { k_next_warp = k_lanes, k_far_warp, k_next_x, k_next_y, k_next_z, k_far_block };

/// The lanes and the probes, rounded up for the processor's vectors.
constexpr std::size_t k_width = 40;

using Words = std::array<std::uint32_t, k_width>;
using Addresses = std::array<std::uint64_t, k_width>;
using Mask = std::uint64_t; ///< A bit for each lane and probe.

constexpr Mask k_all_lanes = (Mask{1} << k_lanes) - 1;
constexpr Mask k_everyone = (Mask{1} << k_width) - 1;

constexpr bool has(Mask mask, std::size_t lane) {
  return (mask >> lane & 1) != 0;
}

/// The bytes that the banks of shared memory give together.
constexpr std::uint64_t k_bank_row = 128;

/// A bit for each word of the kernel's parameters. Past 64 they share bits.
using ArgumentWords = std::uint64_t;

/// What a value was made from. With none of these it is a constant.
enum Origin : std::uint8_t {
  k_computed = 1,
  k_guessed = 2,   ///< An argument or an extent that nothing declares.
  k_loaded = 4,    ///< Data.
  k_unbounded = 8, ///< Data as an integer, which no mask has cut to a range: its number means nothing.
  k_argument = 16, ///< It is a plain copy of a guessed word.
};

/// One register across the warp.
struct Value {
  std::uint32_t bits = 0;      ///< Of lane 0.
  Index lanes = k_none;        ///< Its place in the warp's store, unless all lanes and probes have the same.
  Index producer = k_none;     ///< The site that made it, seen through copies.
  std::uint32_t buffers = 0;   ///< A bit for each pointer that it may be an offset from.
  ArgumentWords arguments = 0; ///< The guessed ones that went into it.
  std::uint8_t origins = 0;

  bool varies() const { return lanes != k_none; }
  bool is(Origin origin) const { return (origins & origin) != 0; }
  bool is_constant() const { return origins == 0; }
};

struct Predicate {
  Mask holds = 0;
  Index comparison = k_none; ///< The site that compared two integers for it.
  std::uint8_t origins = 0;
  bool is_mode = false;    ///< It tests a guessed argument for one of several values.
  bool is_extreme = false; ///< It tests for a NaN, or a number at the end of its range.

  /// Whether `holds` is as good as a coin.
  bool is_open() const { return is_mode || (origins & k_unbounded) != 0; }
};

struct Registers {
  std::vector<Value> values; ///< Those of the lanes, then the uniform ones.
  std::array<Predicate, 2 * (sass::k_predicate_count + 1)> predicates;
};

inline float as_float(std::uint32_t bits) {
  return std::bit_cast<float>(bits);
}

inline std::uint32_t bits_of(float number) {
  return std::bit_cast<std::uint32_t>(number);
}

/// The float from 0.5 to 1.5 that stands for unknown data. One seed always gives the same.
inline std::uint32_t made_up(std::uint32_t seed) {
  seed = (seed ^ seed >> 15) * 0x2c1b3c6dU + 0x9e3779b9U;
  seed = (seed ^ seed >> 13) * 0x297a2d39U;
  return bits_of(0.5F + static_cast<float>(static_cast<std::int32_t>(seed >> 8)) * 0x1p-24F);
}

template <class Number>
bool compare(sass::Comparison comparison, Number a, Number b) {
  // Each of the comparison's three bits allows one outcome: less, equal and greater.
  const unsigned outcome = a < b ? 1 : a == b ? 2 : 4;
  return (static_cast<unsigned>(comparison) & outcome) != 0;
}

} // namespace kb::timing
