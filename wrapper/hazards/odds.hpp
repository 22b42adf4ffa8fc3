#pragma once

#include "hazards/traced_function.hpp"

// How likely a condition is, from what it compares.

namespace kb::hazards {

struct Odds {
  enum class Basis : std::uint8_t {
    threads, ///< It picks lanes or warps by their number, so the figures are facts.
    habit,   ///< Such tests nearly always go one way: a bounds check, a test for a NaN.
    order,   ///< It orders two integers, as the test in front of a loop does. The figures say nothing.
    none,    ///< The figures say nothing.
  };

  Basis basis = Basis::none;
  double share = 0.5;     ///< Of the threads, those that it holds for.
  double some_pass = 0.5; ///< Of the warps, those with such a thread.
  double some_fail = 0.5; ///< Of the warps, those with another thread.

  Odds opposite() const { return {basis, 1 - share, some_fail, some_pass}; }
};

/// The share of runs that take a path which exists for errors or for extreme numbers.
constexpr double k_almost_never = 0.0001;

/// The odds that the instruction's guard lets it run.
Odds odds_of_guard(const TracedFunction& traced, Index at);

} // namespace kb::hazards
