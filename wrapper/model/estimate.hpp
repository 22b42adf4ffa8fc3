#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kb {

/// One way to fill in what is not known of a launch. Each but the first differs from that in one respect.
enum class Guess : std::uint8_t { usual, long_loops, unit_strides, options_off, tall_block, cached };

/// As summaries spell them.
constexpr std::array<std::string_view, 6> k_guess_keys = {"cost", "long", "unit", "off", "tall", "cached"};

/// What each takes to be so, as a clause about a kernel.
constexpr std::array<std::string_view, k_guess_keys.size()> k_guess_clauses = {
    "its loops are short, its strides large, its options on and its data in no cache",
    "its loops are long",
    "its strides are 1",
    "its options are off",
    "its block is one thread wide",
    "its data is in the cache"};

constexpr std::string_view clause_of(Guess guess) {
  return k_guess_clauses[static_cast<std::size_t>(guess)];
}

/// What the model expects of a kernel under one guess. Where the grid is known the figures are those of the
/// whole launch, and else of one warp.
struct Estimate {
  Guess guess = Guess::usual;
  double cycles = 0;
  double bytes_in = 0; ///< These two say how much of the job it does.
  double bytes_out = 0;

  /// To the three digits that a summary keeps.
  static Estimate rounded(Guess guess, double cycles, double bytes_in, double bytes_out);

  /// Whether the figures are within a few percent of the other's.
  bool is_like(const Estimate& other) const;
  bool operator==(const Estimate&) const = default;
};

} // namespace kb
