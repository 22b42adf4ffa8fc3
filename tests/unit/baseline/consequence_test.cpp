#include "baseline/consequence.hpp"

#include <doctest/doctest.h>

namespace {

/// On sm_90. A block size of zero is unknown.
kb::Consequence cost_of_growth(std::pair<int, int> registers, std::pair<int, int> shared, int block_size) {
  const kb::Kernel before{.arch = "sm_90", .registers = registers.first, .shared_memory = shared.first};
  const kb::Kernel after{.arch = "sm_90", .registers = registers.second, .shared_memory = shared.second};
  return consequence_of(row_of(before), row_of(after), demand_of(after, block_size, {}));
}

} // namespace

TEST_CASE("growth is costly if it loses half of the warps, and not if it loses a third") {
  using enum kb::Level;
  CHECK(cost_of_growth({32, 40}, {}, 1024).text(kb::MetricId::registers) ==
        "at 1024 threads that is 1 block per SM instead of 2");
  CHECK(cost_of_growth({32, 40}, {}, 1024).level == error);
  CHECK(cost_of_growth({21, 23}, {}, 1024).level == allow);
  CHECK(cost_of_growth({32, 40}, {}, 256).level == allow);
  CHECK(cost_of_growth({80, 128}, {}, 256).level == allow);
  CHECK(cost_of_growth({64, 65}, {}, 1024).text(kb::MetricId::registers) ==
        "it no longer launches with 1024 threads");
  CHECK(cost_of_growth({65, 200}, {}, 1024).level == allow); // It did not launch before either.
}

TEST_CASE("with no block size, the usual sizes decide and the others warn") {
  using enum kb::Level;
  CHECK(cost_of_growth({25, 96}, {}, 0).level == error);
  CHECK(cost_of_growth({128, 136}, {}, 0).level == error);
  CHECK(cost_of_growth({32, 40}, {}, 0).level == warn);
  CHECK(cost_of_growth({64, 72}, {}, 0).level == error); // 1,024 threads no longer launch.
  CHECK(cost_of_growth({64, 72}, {}, 0).text(kb::MetricId::registers) ==
        "it no longer launches with 1024 threads");
  CHECK(cost_of_growth({64, 72}, {}, 256).level == allow);
  CHECK(cost_of_growth({21, 23}, {}, 0).level == allow);
}

TEST_CASE("the resource that loses the blocks is the one to blame") {
  using Culprits = std::vector<kb::MetricId>;
  CHECK(cost_of_growth({20, 24}, {1024, 49152}, 128).culprits == Culprits{kb::MetricId::shared_memory});
  CHECK(cost_of_growth({20, 128}, {1024, 2048}, 128).culprits == Culprits{kb::MetricId::registers});
}

TEST_CASE("only the resource that stops a launch is said to") {
  const kb::Consequence by_shared = cost_of_growth({32, 128}, {1024, 240000}, 256);
  CHECK(by_shared.text(kb::MetricId::shared_memory) == "it no longer launches with 256 threads");
  CHECK(by_shared.text(kb::MetricId::registers) == "at 256 threads that is 2 blocks per SM instead of 8");
  const kb::Consequence by_registers = cost_of_growth({32, 136}, {1024, 100000}, 512);
  CHECK(by_registers.text(kb::MetricId::registers) == "it no longer launches with 512 threads");
  CHECK(by_registers.text(kb::MetricId::shared_memory) ==
        "at 512 threads that is 2 blocks per SM instead of 4");
}
