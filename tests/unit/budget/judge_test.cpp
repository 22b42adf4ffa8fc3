#include "budget/judge.hpp"
#include "model/measurements.hpp"
#include "sass/decoder.hpp"
#include "support.hpp"

#include <doctest/doctest.h>

namespace kb {

using namespace test;

namespace {

using Errors = std::vector<std::string>;

/// Each error as "KIND METRIC".
Errors errors_of(std::string_view budget, std::vector<Kernel> now, const std::vector<Kernel>& before = {},
                 Completeness completeness = Completeness::whole_build) {
  Measurements measurements{std::move(now)};
  normalise(measurements);
  const Baseline rows = lock_of(before);
  Errors outcome;
  for (const Finding& finding :
       judge(measurements, budget_from(budget), rows.empty() ? nullptr : &rows, {completeness}).findings) {
    if (finding.is_error) {
      outcome.push_back(
          sprint("{} {}", finding.kind_name(), finding.metric == nullptr ? "" : finding.metric->name));
    }
  }
  return outcome;
}

Kernel spilling(std::int64_t stores, std::int64_t loads, std::int64_t registers = 32,
                const std::string& source = "a.cu") {
  Kernel kernel = kernel_named("k()", registers, source);
  kernel.spill_stores = stores;
  kernel.spill_loads = loads;
  return kernel;
}

std::vector<Kernel> lambdas(std::initializer_list<int> registers) {
  std::vector<Kernel> kernels;
  for (const int count : registers) {
    kernels.push_back(kernel_named(sprint("each<run()::{{lambda()#{}}}>()", kernels.size() + 1), count));
  }
  return kernels;
}

constexpr std::string_view k_strict = "[baseline]\nregisters = 'any'\n";
const Errors k_passes;
const Errors k_not_compared{"not_compared "};
const Errors k_more_registers{"regression registers"};

} // namespace

TEST_CASE("rules layer key by key, within their scopes") {
  const std::string defaults =
      "[defaults]\nmax_registers = 16\nmax_spill_bytes = 0\n[[kernel]]\nname = 'k'\n";
  CHECK(errors_of(defaults + "max_registers = 32", {spilling(4, 0)}) == Errors{"budget spill_bytes"});
  CHECK(errors_of(defaults + "max_spill_bytes = 'none'", {spilling(4, 0)}) == Errors{"budget registers"});
  CHECK(errors_of(defaults + "severity = 'warning'", {spilling(4, 0)}) == k_passes);
  CHECK(errors_of(defaults + "ignore = true\nreason = 'generated'", {spilling(4, 0)}) == k_passes);
  for (const char* scope : {"arch = ['sm_80', 90]", "toolkit = '>=12.8'", "source = '*.cu'"}) {
    CHECK(errors_of(defaults + "max_registers = 32\n" + scope, {spilling(0, 0)}) == k_passes);
  }
  for (const char* scope : {"arch = '<sm_90'", "toolkit = '12'", "source = 'src/**'"}) {
    CHECK(errors_of(defaults + "max_registers = 32\n" + scope, {spilling(0, 0)}, {},
                    Completeness::part_of_build) == Errors{"budget registers"});
  }
  CHECK(errors_of("[[kernel]]\nsymbol = '_Z1fi'\nmax_registers = 1",
                  {kernel_named("_Z1fi", 8), kernel_named("_Z1fl", 8)})
            .size() == 1);
}

TEST_CASE("a rule whose scope the input cannot decide is unmeasured") {
  CHECK(errors_of("unmeasured = 'error'\n[[kernel]]\nsource = 'a.cu'\nmax_registers = 1",
                  {spilling(0, 0, 32, "")}) == Errors{"unmeasured "});
}

TEST_CASE("a kernel for an unknown architecture is not compared in full, but still fails a lost launch") {
  // Its doubt is that of code that cannot be decoded, so the decoder must not be ahead of the table of
  // devices.
  for (int arch = 10; arch < 1000; ++arch) {
    Kernel kernel = kernel_named("k()", 64);
    kernel.arch = sprint("sm_{}", arch);
    CHECK_MESSAGE((!sass::can_decode(arch) || demand_of(kernel, {}, {})), arch);
  }
  Kernel before = kernel_named("k()", 64);
  before.arch = "sm_990";
  Kernel now = before;
  now.code.emplace();
  CHECK(errors_of("", {now}, {before}) == k_not_compared);
  before = now;
  now.registers = 72;
  CHECK(errors_of("", {now}, {before}) == k_more_registers);
  CHECK(errors_of("unmeasured = 'error'\n[defaults]\nblock_size = 256", {now}) == Errors{"unmeasured "});
}

TEST_CASE("constant memory leaves out the arguments") {
  Kernel kernel = kernel_named("k()", 8);
  kernel.constant_memory = ConstantBanks{{0, 500}, {2, 16}};
  CHECK(errors_of("[defaults]\nmax_constant_memory = 16", {kernel}) == k_passes);
  CHECK(errors_of("[defaults]\nmax_constant_memory = 15", {kernel}) == Errors{"budget constant_memory"});
}

TEST_CASE("each register policy fails at its own point") {
  const std::tuple<const char*, int, int> cases[] = {
      {"'any'", 76, 76}, {"'step'", 73, 80}, {"4", 76, 80}, {"'5%'", 100, 105}, {"'occupancy'", 81, 128}};
  for (const auto& [policy, before, last_allowed] : cases) {
    const std::string budget = sprint("[defaults]\nblock_size = 256\n[baseline]\nregisters = {}", policy);
    CHECK(errors_of(budget, {spilling(0, 0, last_allowed)}, {spilling(0, 0, before)}) == k_passes);
    CHECK(errors_of(budget, {spilling(0, 0, last_allowed + 1)}, {spilling(0, 0, before)}) ==
          k_more_registers);
  }
}

TEST_CASE("stores and loads are judged apart, and fewer registers do not pay for either") {
  CHECK(errors_of("", {spilling(10, 30, 24)}, {spilling(100, 20)}) == Errors{"regression spill_loads"});
  CHECK(errors_of("[baseline]\ntolerance = { spill_loads = 10 }", {spilling(10, 30)}, {spilling(100, 20)}) ==
        k_passes);
}

TEST_CASE("only a breach that the baseline already had is excused") {
  const std::string budget =
      "[defaults]\nmax_spill_bytes = 0\n[baseline]\nexcuse = ['spills']\ntolerance = { spills = 8 }\n";
  CHECK(errors_of(budget, {spilling(28, 28)}, {spilling(20, 20)}) == k_passes);
  CHECK(errors_of(budget, {spilling(29, 20)}, {spilling(20, 20)}) == Errors{"regression spill_stores"});
  CHECK(errors_of(budget, {spilling(4, 0)}, {spilling(0, 0)}) == Errors{"budget spill_bytes"});
  CHECK(errors_of("[defaults]\nmax_spill_bytes = 0", {spilling(20, 20)}, {spilling(20, 20)}) == k_passes);
  CHECK(errors_of("[defaults]\nmax_spill_bytes = 0\n[baseline]\nexcuse = []", {spilling(20, 20)},
                  {spilling(20, 20)}) == Errors{"budget spill_bytes"});
}

TEST_CASE("provisional figures are never compared with final ones") {
  Kernel provisional = kernel_named("k()", 24);
  provisional.provisional = true;
  CHECK(errors_of("", {provisional}, {kernel_named("k()", 8)}, Completeness::one_command) == k_passes);
  CHECK(errors_of("", {provisional}, {kernel_named("k()", 8)}) == k_not_compared);
  CHECK(errors_of("", {kernel_named("k()", 246)}, {provisional}) == k_not_compared);
}

TEST_CASE("namesakes in two files stay apart, even when both files move") {
  const std::vector before{spilling(0, 0, 10, "a.cu"), spilling(0, 0, 40, "b.cu")};
  CHECK(errors_of(k_strict, {spilling(0, 0, 20, "a.cu"), spilling(0, 0, 40, "b.cu")}, before) ==
        k_more_registers);
  CHECK(errors_of(k_strict, {spilling(0, 0, 40, "c.cu"), spilling(0, 0, 10, "d.cu")}, before) == k_passes);
  CHECK(errors_of(k_strict, {spilling(0, 0, 40, "c.cu"), spilling(0, 0, 20, "d.cu")}, before) ==
        k_more_registers);
  CHECK(errors_of(k_strict, {spilling(0, 0, 9, "c.cu"), spilling(0, 0, 20, "d.cu")}, before) ==
        k_not_compared);
  CHECK(errors_of(k_strict, {spilling(0, 0, 99, "c.cu")}, before, Completeness::one_command) == k_passes);
}

TEST_CASE("one source built twice takes the worst of each figure") {
  const std::vector before{spilling(8, 0, 20), spilling(0, 0, 40)};
  CHECK(errors_of(k_strict, before, before) == k_passes);
  CHECK(errors_of(k_strict, {spilling(8, 0, 20), spilling(0, 0, 41)}, before) == k_more_registers);
}

TEST_CASE("a function's lambdas are compared as a group") {
  CHECK(errors_of(k_strict, lambdas({90, 20, 30}), lambdas({20, 30})) == k_passes);
  CHECK(errors_of(k_strict, lambdas({30}), lambdas({20, 30})) == k_passes);
  CHECK(errors_of(k_strict, lambdas({30, 20}), lambdas({20, 30})) == k_passes);
  CHECK(errors_of(k_strict, lambdas({40, 14}), lambdas({16, 40})) == k_not_compared);
  CHECK(errors_of(k_strict, lambdas({20, 31}), lambdas({20, 30}), Completeness::one_command) ==
        k_more_registers);
  CHECK(errors_of(k_strict, lambdas({90, 25, 30}), lambdas({20, 30}), Completeness::one_command) ==
        k_more_registers);
  CHECK(errors_of(k_strict, lambdas({10, 25, 30}), lambdas({20, 30}), Completeness::one_command) == k_passes);
  CHECK(errors_of(k_strict, lambdas({10, 25, 30}), lambdas({20, 30})) == k_not_compared);
}

} // namespace kb
