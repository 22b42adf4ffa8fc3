#include "compiler/build_log.hpp"

#include <doctest/doctest.h>

namespace kb {

namespace {

Measurements read_log(std::string_view text) {
  LogReader reader("log");
  for (const char& c : text) {
    reader.feed({&c, 1});
  }
  return reader.finish();
}

} // namespace

TEST_CASE("fields come in any order, and unknown ones are skipped") {
  const Measurements found =
      read_log("ptxas info    : Compiling entry function 'k' for 'sm_90'\n"
               "ptxas info    : Function properties for k\n"
               "    4 bytes spill loads, 9 bytes stack guard, 8 bytes stack frame, 2 bytes spill stores\n"
               "ptxas info    : Used 2 textures, 16 bytes cmem[2], 64 bytes smem, used 33 registers, "
               "7 uniform registers, 360 bytes cmem[0]");
  REQUIRE(found.kernels.size() == 1);
  const Kernel& kernel = found.kernels[0];
  CHECK(std::vector{kernel.registers, kernel.shared_memory, kernel.stack_frame, kernel.spill_stores,
                    kernel.spill_loads} == std::vector<Figure>{33, 64, 8, 2, 4});
  CHECK(kernel.constant_memory == ConstantBanks{{0, 360}, {2, 16}});
  CHECK_FALSE(kernel.barriers);
}

TEST_CASE("a report that is cut off is unmeasured, and one that repeats is kept once") {
  const std::string whole =
      "ptxas info : Compiling entry function 'k' for 'sm_90'\nptxas info : Used 8 registers\n";
  const Measurements found = read_log(whole + whole +
                                      "ptxas info : Compiling entry function 'cut' for 'sm_90'\n"
                                      "ptxas fatal : out of memory\n" +
                                      whole);
  CHECK(found.kernels.size() == 1);
  CHECK(found.unmeasured.size() == 1);
}

TEST_CASE("a link with one target takes its architecture from the compile, and loses the reserve") {
  const Measurements found =
      read_log("ptxas info : Compiling entry function 'k' for 'sm_90a'\n"
               "ptxas info : Used 24 registers, used 0 barriers\n"
               "nvlink warning : Stack size for entry function 'k' cannot be statically determined\n"
               "nvlink info : 0 bytes gmem\nnvlink info : Function properties for 'k':\n"
               "nvlink info : used 246 registers, used 6 barriers, 0 stack, 3328 bytes smem\n");
  REQUIRE(found.kernels.size() == 1);
  const Kernel& kernel = found.kernels[0];
  CHECK(kernel.arch == "sm_90a");
  CHECK(std::vector{kernel.registers, kernel.shared_memory, kernel.barriers, kernel.cumulative_stack} ==
        std::vector<Figure>{246, 2304, 0, std::nullopt});
}

} // namespace kb
