#include "sys/parallel.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace kb {

TEST_CASE("work in batches reaches every index once") {
  for (const std::size_t count : {0, 1, 512, 513, 5000}) {
    std::vector<int> calls(count);
    parallel_for_small(count, [&](std::size_t i) { ++calls.at(i); });
    CHECK(calls == std::vector<int>(count, 1));
  }
}

TEST_CASE("a sort on all cores gives the order of a stable sort on one") {
  std::mt19937 chance(1);
  for (const std::size_t count : {0, 1, 4096, 4097, 8192, 12289, 20000}) {
    CAPTURE(count);
    std::vector<unsigned> keys(count);
    std::ranges::generate(keys, [&] { return chance() % 100; });
    const auto less = [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; };
    std::vector<std::size_t> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, less);
    CHECK(sorted_indices(count, less) == expected);
    // With two halves that are in order already.
    const auto middle = keys.begin() + static_cast<std::ptrdiff_t>(count / 2);
    std::sort(keys.begin(), middle);
    std::sort(middle, keys.end());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, less);
    CHECK(sorted_indices(count, less) == expected);
  }
}

} // namespace kb
