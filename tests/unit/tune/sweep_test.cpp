#include "tune/sweep.hpp"

#include <doctest/doctest.h>

namespace kb {

namespace {

std::string caps_for(const Kernel& kernel, std::string_view toolkit, Amount limit = {}) {
  Policy policy;
  policy.limits[MetricId::registers].value = limit;
  const Assessment assessment{.policy = &policy};
  const Demand demand{.arch = 80, .registers = kernel.registers.value_or(0), .block_size = 256};
  std::string text;
  for (const CapAttribute& cap : choose_caps({&kernel, &assessment}, demand, toolkit, {})) {
    text += cap.text() + " ";
  }
  return text;
}

} // namespace

TEST_CASE("caps are the occupancy steps within reach and the budget, in a form that the toolkit has") {
  const Kernel kernel{.registers = 38, .spill_stores = 0, .spill_loads = 0};
  CHECK(caps_for(kernel, "12.4", 36) == "__maxnreg__(32) __maxnreg__(36) __maxnreg__(40) ");
  CHECK(caps_for(kernel, "12.0", 36) ==
        "__launch_bounds__(256, 8) -maxrregcount=36 __launch_bounds__(256, 6) ");
}

TEST_CASE("a kernel that spills is tried up to the hardware's limit") {
  const Kernel kernel{.registers = 32, .spill_stores = 8, .spill_loads = 8, .launch_bound = 256};
  CHECK(caps_for(kernel, "13.0").ends_with("__launch_bounds__(256, 2) __launch_bounds__(256, 1) "));
}

TEST_CASE("only the chosen entry's directives are replaced") {
  const std::string other = ".extern .entry b(.param .u64 p);\n.entry ab()\n.maxnreg 48\n{ ret; }\n";
  const std::string ptx =
      other + ".entry b(\n.param .u64 p\n)\n.maxntid 128, 1, 1\n.minnctapersm 4\n.maxclusterrank 2\n{ ret; }";
  const auto entry = find_entry(ptx, {.symbol = "b", .name = "b"});
  REQUIRE(entry.has_value());
  CHECK(with_attribute(ptx, entry.value_or(PtxEntry()), {.cap = 40}) ==
        other + ".entry b(\n.param .u64 p\n)\n.maxclusterrank 2\n.maxnreg 40\n{ ret; }");
  CHECK_FALSE(find_entry(ptx, {.symbol = "c", .name = "c"}).has_value());
}

} // namespace kb
