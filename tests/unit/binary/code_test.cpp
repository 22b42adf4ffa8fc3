#include "binary/code.hpp"

#include "binary/inputs.hpp"

#include <doctest/doctest.h>

using namespace kb;
using namespace kb::test;

TEST_CASE("code is read for one symbol and architecture, with its lines") {
  const std::string fatbins = sample("whole_12.0.fatbin") + sample("whole_12.9.fatbin");
  CHECK(parse_code(fatbins, "input").size() == 6);
  CHECK(parse_code(fatbins, "input", {.symbol = "spill"}).size() == 2);
  CHECK(parse_code(fatbins, "input", {.arch = "sm_90"}).size() == 3);
  CHECK(parse_code(fatbins, "input", {.arch = "sm_80a"}).empty());
  const auto found = parse_code(fatbins, "input", {"spill", "sm_90a"});
  REQUIRE(found.size() == 1);
  const sass::Function& spill = found[0].code.functions.at(0);
  CHECK(spill.understood);
  CHECK(line_of_loop(spill, 0) == Location{"/src/sample.cu", 16});
}

TEST_CASE("a kernel's code comes with its callees, embedded or not") {
  for (const std::string name : {"whole_13.2", "rdc_13.2", "linked_12.0", "linked_13.2", "debug_13.2"}) {
    CAPTURE(name);
    const sass::Code code = parse_code(sample(name + ".fatbin"), "input", {.symbol = "recurse"}).at(0).code;
    const std::vector<sass::Call>& calls = code.functions.at(0).calls;
    REQUIRE(calls.size() == 2);
    CHECK(code.functions.at(calls[0].callee).name == "fib");
    CHECK(calls[1].name == "vprintf");
    CHECK(calls[1].callee == sass::k_none);
  }
}

TEST_CASE("two builds have the same code only if their bytes are equal") {
  const auto all = parse_code(sample("whole_13.2.fatbin"), "input");
  sass::Code without_lines = all.at(0).code;
  without_lines.functions[0].lines = {};
  CHECK(same_code(all[0].code, without_lines));
  CHECK_FALSE(same_code(all[0].code, all.at(1).code));
}

TEST_CASE("the hook sees the kernels that are wanted, and what it adds to them is kept") {
  ReadOptions options;
  options.wants_code = [](const Kernel& kernel) { return kernel.symbol == "tile"; };
  options.on_code = [](Kernel& kernel, const sass::Code& code) { kernel.variant = code.functions[0].name; };
  const DeviceImage image = parse(sample("whole_13.2.fatbin"), options).at(0);
  CHECK(image.code.empty());
  for (const Kernel& kernel : image.kernels) {
    CHECK(kernel.variant == (kernel.symbol == "tile" ? "tile" : ""));
  }
}
