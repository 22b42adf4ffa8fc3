#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <cstdint>
#include <map>

// The recorder uses these types too, and links none of our libraries, so all of this file is inline.

namespace kb {

using Extent = std::array<std::int64_t, 3>; ///< x, y and z. All are zero if it is unknown.

inline std::int64_t volume(const Extent& extent) {
  return extent[0] * extent[1] * extent[2];
}

constexpr Extent k_largest_block_extent{1024, 1024, 1024};
constexpr Extent k_largest_grid_extent{INT32_MAX, 65535, 65535};

inline bool is_possible_block(const Extent& block) {
  return volume(block) >= 1 && volume(block) <= 1024;
}

constexpr int k_last_argument = 64;

/// Whole numbers, by the parameter's position from 1.
using ArgumentValues = std::map<int, std::int64_t>;

/// One way in which a kernel is launched.
struct KernelLaunch {
  Extent block{};
  Extent grid{};
  Extent cluster{}; ///< Zeros without clusters.
  std::int64_t dynamic_shared = 0;
  ArgumentValues arguments;
  bool is_declared = false; ///< A rule gave the grid, so that another grid is a deliberate edit.

  auto operator<=>(const KernelLaunch&) const = default;
};

/// How often the GPU did something, and for how long. Times are in nanoseconds.
struct Timing {
  /// Sums stop here, where a double still holds each whole number.
  static constexpr std::int64_t k_most = std::int64_t{1} << 53;

  std::int64_t count = 0;
  std::int64_t total = 0;
  std::int64_t shortest = 0;
  std::int64_t longest = 0;
  double squares = 0; ///< The sum of the squared distances from the mean.

  static Timing once(std::int64_t time) { return {1, time, time, time, 0}; }

  double mean() const { return count == 0 ? 0 : static_cast<double>(total) / static_cast<double>(count); }
  /// The standard deviation of one time.
  double deviation() const { return count == 0 ? 0 : std::sqrt(squares / static_cast<double>(count)); }

  void add(const Timing& other) {
    if (count == 0 || other.count == 0) {
      *this = count == 0 ? other : *this;
      return;
    }
    const double distance = other.mean() - mean();
    const double pairs = static_cast<double>(count) * static_cast<double>(other.count);
    squares += other.squares + distance * distance * pairs / static_cast<double>(count + other.count);
    count = std::min(count + other.count, k_most);
    total = std::min(total + other.total, k_most);
    shortest = std::min(shortest, other.shortest);
    longest = std::max(longest, other.longest);
  }

  bool operator==(const Timing&) const = default;
};

using TimedLaunches = std::map<KernelLaunch, Timing>;

inline void add_launches(TimedLaunches& to, const TimedLaunches& from) {
  for (const auto& [launch, timing] : from) {
    to[launch].add(timing);
  }
}

inline Timing total_of(const TimedLaunches& launches) {
  Timing total;
  for (const auto& [launch, timing] : launches) {
    total.add(timing);
  }
  return total;
}

/// The copies in one direction, or the fills.
struct Transfers {
  Timing timing;
  std::int64_t bytes = 0;

  void add(const Transfers& other) {
    timing.add(other.timing);
    bytes = std::min(bytes + other.bytes, Timing::k_most);
  }

  bool operator==(const Transfers&) const = default;
};

} // namespace kb
