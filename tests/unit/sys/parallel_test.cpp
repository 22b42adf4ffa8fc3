#include "sys/parallel.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace kb {

TEST_CASE("work in batches reaches every index once") {
  for (const std::size_t count : {0, 1, 512, 513, 5000}) {
    std::vector<int> calls(count);
    parallel_for_small(count, [&](std::size_t i) { ++calls.at(i); });
    CHECK(calls == std::vector<int>(count, 1));
  }
}

} // namespace kb
