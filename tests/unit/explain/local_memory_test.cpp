#include "explain/local_memory.hpp"

#include <doctest/doctest.h>

namespace kb {

namespace {

using Rest = LocalMemory::Rest;

Kernel kernel_with_frame(std::int64_t frame, std::int64_t spills = 0) {
  return {.arch = "sm_80",
          .spill_stores = spills,
          .spill_loads = spills,
          .stack_frame = frame,
          .cumulative_stack = frame,
          .binary_read = true};
}

} // namespace

TEST_CASE("an array is what spills and trigonometry cannot account for") {
  CHECK(trace_local_memory(kernel_with_frame(160, 316)).rest == Rest::none);
  CHECK(trace_local_memory(kernel_with_frame(8, 4)).rest == Rest::none);
  Kernel kernel = kernel_with_frame(296, 40);
  CHECK(trace_local_memory(kernel).rest == Rest::array);
  CHECK(trace_local_memory(kernel).rest_bytes == 256);
  kernel = kernel_with_frame(32);
  kernel.slow_trig = true;
  CHECK(trace_local_memory(kernel).rest == Rest::none);
}

TEST_CASE("a stack is left undecided where the evidence is missing") {
  Kernel kernel = kernel_with_frame(32);
  Rest expected = Rest::none;
  SUBCASE("in a log") {
    kernel.binary_read = false;
    expected = Rest::unseen;
  }
  SUBCASE("with printf") {
    kernel.callees.push_back({"vprintf", 0, 0, 0});
    expected = Rest::array_or_printf;
  }
  SUBCASE("in code that we cannot decode") {
    kernel.arch = "sm_61";
    expected = Rest::array_or_trig;
  }
  SUBCASE("in a binary without spill marks") {
    kernel.spill_stores.reset();
    expected = Rest::array_or_spills;
  }
  CHECK(trace_local_memory(kernel).rest == expected);
}

} // namespace kb
