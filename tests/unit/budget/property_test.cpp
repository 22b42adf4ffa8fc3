#include "baseline/lock_file.hpp"
#include "baseline/ratchet.hpp"
#include "budget/judge.hpp"
#include "model/measurements.hpp"
#include "store/record.hpp"
#include "support.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace kb {

using namespace test;

namespace {

constexpr unsigned k_seeds = 200;

/// Few enough names, sources and figures that they collide, and odd enough to need escaping.
Measurements random_build(std::mt19937& chance) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[chance() % choices.size()]);
  };
  const auto figure = [&](unsigned step) { return static_cast<std::int64_t>(chance() % 4 * step); };
  Measurements build;
  for (auto count = 1 + chance() % 14; count > 0; --count) {
    Kernel kernel = kernel_named(
        pick({"f(int)", "f(long)", "g<a %20 \"b\">()", "e<r()::{lambda()#1}>()", "e<r()::{lambda()#2}>()"}),
        8 + figure(16), pick({"a.cu", "dir/a.cu", "[b] 100%\n.cu", "*"}));
    kernel.arch = pick({"sm_90", "sm_100f"});
    kernel.variant = pick({"", "Rel With -"});
    kernel.spill_stores = figure(4);
    kernel.spill_loads = figure(4);
    kernel.shared_memory = figure(512);
    kernel.cumulative_stack = chance() % 8 == 0 ? Figure() : figure(8);
    build.kernels.push_back(kernel);
  }
  return build;
}

Measurements normalised(Measurements build) {
  normalise(build);
  return build;
}

Baseline after(Ratchet action, const Baseline& rows, const Measurements& build) {
  return update_baseline(rows, build, {}, action, {}, {}).rows;
}

} // namespace

TEST_CASE("records and baselines read back as they were written") {
  for (unsigned seed = 0; seed < k_seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 chance(seed);
    Measurements build = normalised(random_build(chance));
    const Baseline rows = after(Ratchet::accept, {}, build);
    const std::string text = baseline_text(rows);
    const Baseline read = parse_baseline("\xEF\xBB\xBF" + replace_all(text, "\n", " \r\n\r\n"), "lock");
    CHECK(std::ranges::equal(
        rows, read, [](const auto& a, const auto& b) { return same_key(a, b) && a.figures == b.figures; }));
    const Baseline block = parse_blocks(text, "lock", {rows[0].source});
    CHECK(std::ssize(block) == std::ranges::count(rows, rows[0].source, &BaselineRow::source));

    Kernel& first = build.kernels[0];
    first.callees = {{"callee", 4, {}, 8, 24, true}};
    first.spill_sites = {{"\xFF.h", 3, 4, 0, true}};
    first.advisories = {{"C7511", "text"}};
    first.location = Location{"a.cu", seed};
    first.constant_memory = ConstantBanks{{0, 1}, {14, 2}};
    build.unmeasured = {{"b.cu", "", "why", Gap::awaiting_link}};
    CHECK((parse_record(record_text({build}), "record").measurements == build));
  }
}

TEST_CASE("the order of the inputs never shows") {
  for (unsigned seed = 0; seed < k_seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 chance(seed);
    Measurements build = random_build(chance);
    const std::string first = record_text({normalised(build)});
    std::ranges::shuffle(build.kernels, chance);
    CHECK(record_text({normalised(build)}) == first);
  }
}

TEST_CASE("after accept the build passes, and accepting again changes nothing") {
  for (unsigned seed = 0; seed < k_seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 chance(seed);
    const Baseline old_rows = after(Ratchet::accept, {}, normalised(random_build(chance)));
    const Measurements build = normalised(random_build(chance));
    const Baseline rows = after(Ratchet::accept, old_rows, build);
    CHECK(
        judge(build, budget_from("[defaults]\nmax_spill_bytes = 0\n[baseline]\nexcuse = 'spills'"), &rows, {})
            .outcome() == Outcome::passes);
    CHECK(baseline_text(after(Ratchet::accept, rows, build)) == baseline_text(rows));
  }
}

TEST_CASE("tighten never raises, adds or removes, and never fails a build that passed") {
  for (unsigned seed = 0; seed < k_seeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 chance(seed);
    const Baseline rows = after(Ratchet::accept, {}, normalised(random_build(chance)));
    const Measurements build = normalised(random_build(chance));
    const Baseline lowered = after(Ratchet::tighten, rows, build);
    REQUIRE(std::ranges::equal(rows, lowered, same_key));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      CHECK(std::ranges::all_of(metrics(), [&](const Metric& m) {
        return lowered[i].figures[m.id].value <= rows[i].figures[m.id].value;
      }));
    }
    CHECK((judge(build, {}, &rows, {}).outcome() != Outcome::passes ||
           judge(build, {}, &lowered, {}).outcome() == Outcome::passes));
  }
}

} // namespace kb
