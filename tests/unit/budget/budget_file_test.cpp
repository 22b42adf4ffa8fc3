#include "support.hpp"

#include <doctest/doctest.h>

namespace kb {

using namespace test;

TEST_CASE("a bad budget is refused with its line and the remedy") {
  const std::pair<const char*, const char*> cases[] = {
      {"[defaults]\nmax_spills = 0", ":2: unknown key 'max_spills'; did you mean 'max_spill_"},
      {"[defaults]\nMax_Registers = 1", ":2: unknown key 'Max_Registers'; did you mean 'max_registers'"},
      {"max_registers = 1", ":1: unknown key 'max_registers' here; it belongs under [defaults]"},
      {"[defaults]\nunmeasured = 'warn'", ":2: unknown key 'unmeasured' here; it belongs at the top"},
      {"[kernel]\nname = 'k'", ":1: 'kernel' should be a list of tables: write [[kernel]]"},
      {"[[kernel]]\nmax_registers = 1", ":1: this rule has no 'name'"},
      {"[[kernel]]\nname = 'k'\nignore = true", ":3: 'ignore' needs a reason"},
      {"[[kernel]]\nname = []", ":2: 'name' should be a list with at least one entry"},
      {"[[kernel]]\narch = 'hopper'", ":2: 'arch' should be like"},
      {"[[kernel]]\narch = 'sm_80, sm_90'", ":2: 'arch' should be like"},
      {"[[kernel]]\ntoolkit = 12.10", ":2: 'toolkit' should be a version in quotes"},
      {"[[kernel]]\ntoolkit = '13.0.88'", "at most two parts"},
      {"[defaults]\nmax_registers = '64'", ":2: 'max_registers' should be a whole number"},
      {"[defaults]\nmax_registers = -1", ":2: 'max_registers' should be a whole number"},
      {"[defaults]\nmax_stack = '3 furlongs'", ":2: 'max_stack' should be a whole number of bytes"},
      {"[defaults]\nmax_stack = nan", ":2: 'max_stack' should be a whole number of bytes"},
      {"[defaults]\nmin_occupancy = 0.5", "write 50 rather than 0.5"},
      {"[defaults]\nblock_size = 2048", ":2: 'block_size' should be a number of threads"},
      {"[baseline]\nexcuse = ['spils']", ":2: cannot excuse 'spils'; did you mean 'spills'"},
      {"[baseline]\ntolerance = { max_stack = 4 }", "did you mean 'stack'"},
      {"requires = '>=99'\nnew_key = 1", ":1: this budget requires kernel-budget >=99"},
      {"\n[[kernel]]\nname = \"f(int\\*)\"", "single quotes"},
      {"[[kernel]]\nname = “k”", "straight quotes"},
      {"[defaults]\nmax_stack\u00A0= 0", "no-break space"},
  };
  for (const auto& entry : cases) {
    const std::string error = error_of([&] { budget_from(entry.first); });
    CHECK_MESSAGE(contains(error, entry.second), error);
  }
}

TEST_CASE("a budget reads the same however it was saved or spelt") {
  const Budget budget =
      budget_from("\xEF\xBB\xBF"
                  "unmeasured = 'Error'\r\n\r\n[defaults]\r\nmax_shared_memory = '1.5\u00A0kb'\r\n"
                  "max_stack = '32KiB'\r\nmin_occupancy = '37.5 %'\r\nmax_registers = 'None'");
  CHECK(budget.unmeasured == Level::error);
  CHECK(budget.defaults.limits[MetricId::shared_memory].value == 1536);
  CHECK(budget.defaults.limits[MetricId::stack].value == 32768);
  CHECK(budget.defaults.limits[MetricId::occupancy].value == 37.5);
  CHECK_FALSE(budget.defaults.limits[MetricId::registers].value);
}

TEST_CASE("conditions on architectures and versions") {
  const auto arch = [](const char* text, const char* value) {
    return Condition::parse(text, Condition::Kind::architecture)->holds(value);
  };
  const auto version = [](const char* text, const char* value) {
    return Condition::parse(text, Condition::Kind::version)->holds(value);
  };
  CHECK(arch("SM_90", "sm_90a"));
  CHECK(arch(">=sm_90, <sm_120", "sm_100f"));
  CHECK_FALSE(arch("sm_90a", "sm_90"));
  CHECK_FALSE(arch(">sm_90", "sm_90a"));
  CHECK(version("12", "12.4"));
  CHECK(version(">=12.8", "12.10"));
  CHECK_FALSE(version("!=13", "13.2"));
}

} // namespace kb
