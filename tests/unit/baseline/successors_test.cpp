#include "baseline/ratchet.hpp"
#include "budget/diff.hpp"
#include "budget/judge.hpp"
#include "model/measurements.hpp"
#include "support.hpp"

#include <doctest/doctest.h>

namespace kb {

using namespace test;

namespace {

using Build = std::vector<Kernel>;
using Said = std::vector<std::string>;

constexpr std::string_view k_excuses = "[defaults]\nmax_spill_bytes = 0\n[baseline]\nexcuse = ['spills']\n";

Kernel sized(const std::string& name, std::int64_t registers = 32, const std::string& source = "a.cu") {
  return kernel_named(name, registers, source);
}

Kernel with_spills(const std::string& name, std::int64_t bytes, const std::string& source = "a.cu") {
  Kernel kernel = sized(name, 32, source);
  kernel.spill_stores = bytes;
  return kernel;
}

Kernel with_code(const std::string& name, std::int64_t registers, const std::string& summary) {
  Kernel kernel = sized(name, registers);
  kernel.code = CodeFacts{.hazards = {"v2," + summary}};
  return kernel;
}

Measurements measured_build(const Build& build) {
  Measurements measurements{build};
  normalise(measurements);
  return measurements;
}

/// For each kernel, in the order of their names: "new", or its predecessor; after "maybe" if that is a guess,
/// and "for" if it is replaced.
Said predecessors(const Build& before, const Build& after) {
  const Baseline earlier = lock_of(before);
  const Baseline present = lock_of(after);
  const BuildMatch build = match_build(earlier, present, {{.registers = BaselinePolicy::Registers::any}});
  Said said;
  for (const Match& match : build.scopes.at(0).matches) {
    const std::string doubt = match.is_new()                           ? "maybe "
                              : match.kind == Match::Kind::replacement ? "for "
                                                                       : "";
    said.push_back(match.row == nullptr ? "new" : doubt + short_name(match.row->name));
  }
  return said;
}

constexpr std::string_view k_any_growth = "[baseline]\nregisters = 'any'\n";

/// The kind of each entry.
std::string diff_kinds(const Baseline& rows, const Build& build) {
  const Measurements measurements = measured_build(build);
  const Budget budget = budget_from(k_any_growth);
  const Verdict verdict = judge(measurements, budget, &rows, {});
  const Diff diff = diff_of(measurements, verdict, rows, budget.baseline);
  std::vector<std::string> kinds;
  kinds.reserve(diff.entries.size());
  for (const DiffEntry& entry : diff.entries) {
    kinds.emplace_back(entry.kind_name());
  }
  return join(kinds, " ");
}

Said findings_on(const Baseline& rows, const Build& build, std::string_view budget = k_any_growth,
                 Completeness completeness = Completeness::whole_build) {
  const Measurements measurements = measured_build(build);
  Said said;
  for (const Finding& finding : judge(measurements, budget_from(budget), &rows, {completeness}).findings) {
    said.push_back((finding.is_error ? "error: " : "warning: ") + finding.message);
  }
  return said;
}

Baseline updated(const Baseline& rows, Ratchet action, const Build& build, const std::string& only = "") {
  const auto pattern = only.empty() ? std::nullopt : std::optional(Pattern(only));
  return update_baseline(rows, measured_build(build), {}, action, {pattern}, {}).rows;
}

Said registers_in(const Baseline& rows) {
  Said said;
  for (const BaselineRow& row : rows) {
    said.push_back(sprint("{} {}", short_name(row.name), row.figures[MetricId::registers].value.value_or(0)));
  }
  return said;
}

} // namespace

TEST_CASE("an instance is compared with its predecessor when its template gains an argument") {
  const Baseline rows = lock_of({sized("k<256>()", 48), sized("k<1024>()", 32)});
  const Build now{sized("k<256, true>()", 48), sized("k<1024, false>()", 32), sized("k<1024, true>()", 40)};
  const Said expected{
      "error: k<1024, true> [sm_90] uses 40 registers; the baseline has 32 for its predecessor k<1024>"};
  CHECK(findings_on(rows, now) == expected);
  CHECK(findings_on(rows, now, k_any_growth, Completeness::one_command) == expected);
  CHECK(diff_kinds(rows, now) == "worse renamed renamed");
}

TEST_CASE("arguments are followed when they are added, removed or reordered") {
  const Build before{sized("k<float, 1>()", 10), sized("k<float, 2>()", 20)};
  const Said both{"k<float, 1>", "k<float, 2>"};
  CHECK(predecessors(before, {sized("k<float, 2, 1>()"), sized("k<float, 2, 2>()")}) == both);
  CHECK(predecessors(before, {sized("k<1>()"), sized("k<2>()")}) == both);
  CHECK(predecessors(before, {sized("k<float, 1u, true>(int)"), sized("k<float, 2u, true>(int)")}) == both);
  CHECK(predecessors(before, {sized("k<1, float>()"), sized("k<2, float>()")}) ==
        Said{"for k<float, 1>", "for k<float, 2>"});
  CHECK(predecessors({sized("k<Tile<1, 8>>()", 10), sized("k<Tile<2, 8>>()", 20)},
                     {sized("k<Tile<1, 8, true>>()"), sized("k<Tile<2, 8, true>>()")}) ==
        Said{"k<Tile<1, 8>>", "k<Tile<2, 8>>"});
}

TEST_CASE("where a new argument could be either of two, the figures decide") {
  const Build now{sized("k<1, 1>()", 10), sized("k<1, 2>()", 20), sized("k<2, 1>()", 10),
                  sized("k<2, 2>()", 21)};
  CHECK(predecessors({sized("k<1>()", 10), sized("k<2>()", 20)}, now) ==
        Said{"k<1>", "k<2>", "k<1>", "k<2>"});
}

TEST_CASE("instances that merge are held to the largest of them") {
  CHECK(predecessors({sized("k<1, false>()", 20), sized("k<1, true>()", 40)}, {sized("k<1>()", 30)}) ==
        Said{"k<1, true>"});
}

TEST_CASE("a kernel made a template is only surely the instance with its parameters") {
  CHECK(predecessors({sized("k(float*)", 20)}, {sized("k<double>(double*)"), sized("k<float>(float*)")}) ==
        Said{"maybe k", "k"});
}

TEST_CASE("a kernel is followed into another namespace") {
  CHECK(predecessors({sized("k<Op>(Op)", 20)}, {sized("ns::k<ns::Op>(ns::Op)")}) == Said{"k<Op>"});
  CHECK(predecessors({sized("a::run(int)", 20)}, {sized("b::run(float*)")}) == Said{"maybe a::run"});
}

TEST_CASE("other values of the same arguments replace the nearest instance that is gone") {
  CHECK(predecessors({sized("k<32>()", 20)}, {sized("k<256>()")}) == Said{"for k<32>"});
  CHECK(predecessors({sized("k<float>()", 20)}, {sized("k<complex<float>>()")}) == Said{"for k<float>"});
  CHECK(predecessors({sized("k<64, 128>()", 20)}, {sized("k<128, 64>()")}) == Said{"for k<64, 128>"});
  CHECK(predecessors({sized("k<double, 256>()"), sized("k<float, 256>()")}, {sized("k<float, 128>()")}) ==
        Said{"for k<float, 256>"});
  CHECK(predecessors({sized("k<char>()", 9)}, {sized("k<char>()", 9), sized("k<int>()")}) ==
        Said{"k<char>", "new"});
}

TEST_CASE("a replacement fails for a hazard that none of the old instances had, and for spills") {
  const Build now{with_code("k<128>()", 32, "cost:60,fp64:60")};
  const Kernel clean = with_code("k<256>()", 32, "cost:100");
  CHECK(findings_on(lock_of({clean}), now) ==
        Said{"error: k<128> [sm_90] gained double-precision arithmetic [fp64]"});
  CHECK(findings_on(lock_of({clean, with_code("k<512>()", 32, "cost:900,fp64:70")}), now).empty());
  CHECK(findings_on(lock_of({sized("k<256>()")}), {with_spills("k<128>()", 8)}).at(0).starts_with("error: "));
  CHECK(findings_on(lock_of({sized("k<256>()")}), {sized("k<512>()", 128)}).at(0).starts_with("warning: "));
}

TEST_CASE("a new kernel with a significant hazard gets a warning, unless its relatives have it too") {
  const Kernel slow = with_code("k<1>()", 32, "cost:900,fp64:70");
  CHECK(findings_on(lock_of({slow}), {slow, with_code("k<2>()", 32, "cost:800,fp64:60")}).empty());
  CHECK(findings_on(lock_of({slow}), {slow, with_code("j()", 32, "cost:800,fp64:60")}) ==
        Said{"warning: j [sm_90] is new, and has double-precision arithmetic [fp64]"});
}

TEST_CASE("thousands of instances all find their predecessors") {
  Build before;
  Build after;
  for (int i = 0; i < 2000; ++i) {
    before.push_back(sized(sprint("k<{}, {}>()", i / 40, i % 40), 16 + i % 7));
    after.push_back(sized(sprint("k<{}, {}, true>()", i / 40, i % 40), 16 + i % 7));
  }
  const Baseline earlier = lock_of(before);
  const Baseline present = lock_of(after);
  const ScopeMatch scope = match_build(earlier, present, {BaselinePolicy()}).scopes.at(0);
  CHECK(std::ranges::equal(scope.matches, present, [](const Match& match, const BaselineRow& row) {
    return match.row != nullptr && match.row->name == replace_all(row.name, ", true", "");
  }));
}

TEST_CASE("an unrelated kernel does not succeed a deleted one") {
  CHECK(predecessors({with_code("blur_kernel(float*, int)", 20, "cost:100")},
                     {with_code("sort_kernel(float*, int)", 90, "cost:900")}) == Said{"new"});
  CHECK(predecessors({with_code("blur(float*)", 20, "cost:100")},
                     {with_code("sort(float*)", 20, "cost:900")}) == Said{"new"});
}

TEST_CASE("a pure rename keeps its excuse, and a guess has none") {
  const Baseline rows = lock_of({with_spills("blur(int)", 8)});
  CHECK(findings_on(rows, {with_spills("smooth(int)", 8)}, k_excuses, Completeness::one_command).empty());
  CHECK(findings_on(rows, {with_spills("blur_rows(int)", 4)}, k_excuses) ==
        Said{"error: blur_rows [sm_90] spills 4 bytes; the budget is 0"});
  CHECK(findings_on(rows, {with_spills("one(int)", 8), with_spills("two(int)", 8)}, k_excuses).size() == 1);
  const std::string_view capped = "[defaults]\nmax_registers = 16\n[baseline]\nexcuse = ['registers']\n";
  CHECK(findings_on(lock_of({sized("blur(int)")}), {sized("sort(int)")}, capped) ==
        Said{"error: sort [sm_90] uses 32 registers; the budget is 16"});
}

TEST_CASE("a rename that also grew is a guess, which only warns") {
  const Baseline rows = lock_of({sized("blur(int)", 20)});
  const Build now{sized("blurRows(int)", 40)};
  CHECK(findings_on(rows, now) ==
        Said{"warning: blurRows [sm_90] uses 40 registers; the match is a guess, but "
             "it may be the baseline's blur with 20"});
  CHECK(diff_kinds(rows, now) == "renamed");
  CHECK(updated(rows, Ratchet::prune, now).empty());
}

TEST_CASE("the unchanged instances of a renamed template vouch for the others") {
  CHECK(predecessors({with_code("f<1>(int)", 10, "cost:100"), with_code("f<2>(int)", 20, "cost:200")},
                     {with_code("g<1>(int)", 10, "cost:100"), with_code("g<2>(int)", 90, "cost:900")}) ==
        Said{"f<1>", "f<2>"});
}

TEST_CASE("a row of a source that is not shown has no successor") {
  const Baseline rows = lock_of({sized("k<1>(int)", 32, "b.cu")});
  const Build now{sized("k<1, true>(int)", 40)};
  CHECK(findings_on(rows, now, k_any_growth, Completeness::part_of_build).empty());
  CHECK(findings_on(rows, now).size() == 1);
}

TEST_CASE("a new instance that is far worse than all its siblings gets a warning") {
  const Build before{sized("k<1>()", 20), sized("k<2>()", 32)};
  CHECK(findings_on(lock_of(before), {before[0], before[1], sized("k<3>()", 63)}).empty());
  CHECK(
      findings_on(lock_of(before), {before[0], before[1], sized("k<3>()", 64)}) ==
      Said{
          "warning: k<3> [sm_90] uses 64 registers; it is new, and no instance in the baseline has more than "
          "the 32 of k<2>"});
}

TEST_CASE("accept, tighten and prune keep what successors live on") {
  const Baseline rows = lock_of({sized("k<1>()", 30), sized("k<2>()", 50)});
  const Build now{sized("k<1, false>()", 20), sized("k<1, true>()", 24), sized("k<2, true>()", 60)};
  CHECK(registers_in(updated(rows, Ratchet::prune, now)) == Said{"k<1> 30", "k<2> 50"});
  CHECK(registers_in(updated(rows, Ratchet::tighten, now)) == Said{"k<1> 24", "k<2> 50"});
  CHECK(registers_in(updated(rows, Ratchet::tighten, now, "k<1, false>")) == Said{"k<1> 30", "k<2> 50"});
  CHECK(registers_in(updated(rows, Ratchet::accept, now)) ==
        Said{"k<1, false> 20", "k<1, true> 24", "k<2, true> 60"});
  CHECK(registers_in(updated(rows, Ratchet::accept, now, "k<1, false>")) ==
        Said{"k<1, false> 20", "k<1> 30", "k<2> 50"});
}

} // namespace kb
