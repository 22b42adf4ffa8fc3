#include "model/estimate.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace kb {

namespace {

/// Through its text, so that it is the very number that a lock file gives back.
double to_three_digits(double number) {
  constexpr double k_least = 0.01;
  const std::string text = sprint("{:.3g}", number < k_least ? 0 : std::min(number, 1e99));
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

bool is_near(double one, double other) {
  return std::abs(one - other) <= 0.02 * other;
}

} // namespace

Estimate Estimate::rounded(Guess guess, double cycles, double bytes_in, double bytes_out) {
  return {guess, to_three_digits(cycles), to_three_digits(bytes_in), to_three_digits(bytes_out)};
}

bool Estimate::is_like(const Estimate& other) const {
  return is_near(cycles, other.cycles) && is_near(bytes_in, other.bytes_in) &&
         is_near(bytes_out, other.bytes_out);
}

} // namespace kb
