#include "hazards/hazards.hpp"
#include "model/metric.hpp"

#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

namespace kb::hazards::summary_test {
namespace {

HazardSummary summary(const std::string& fields) {
  return parse_hazard_summary("v" + std::to_string(k_version) + "," + fields).value();
}

std::string keys_of(const std::vector<Change>& changes) {
  std::string keys;
  for (const Change& change : changes) {
    keys += (keys.empty() ? "" : " ") + std::string(change.cause->key);
  }
  return keys;
}

std::string worse(const std::string& before, const std::string& after) {
  return keys_of(compare(summary(before), summary(after)).worse);
}

TEST_CASE("a hazard summary's text is sorted, and keeps causes that it does not know") {
  const auto parsed = parse_hazard_summary("v3,of_tomorrow:7,cost:120,fp64:85");
  REQUIRE(parsed);
  CHECK(parsed->weight_of("fp64") == 85);
  CHECK(parsed->weight_of("call") == 0);
  CHECK(to_text(*parsed) == "v3,cost:120,fp64:85,of_tomorrow:7");
}

TEST_CASE("text that is no hazard summary is refused") {
  for (const char* text : {"", "-", "cost:1", "v", "vx,cost:1", "v1,fp64", "v1,fp64:", "v1,:3", "v1,fp64:-1",
                           "v1,fp64:100", "v1,fp 64:1", "v1,fp64:1,fp64:2", "v1,cost:99999999999999999999"}) {
    CAPTURE(text);
    CHECK(!parse_hazard_summary(text));
  }
}

TEST_CASE("a new hazard is worse once it is heavy, and to cure it is better") {
  CHECK(worse("cost:100", "cost:110,fp64:10").empty());
  const Changes changes = compare(summary("cost:100"), summary("cost:300,call:20,fp64:55"));
  REQUIRE(keys_of(changes.worse) == "fp64 call");
  CHECK(changes.worse[0] == Change{find_cause("fp64"), Change::How::gained, 0, 55, Slowdown{3}});
  CHECK(changes.better.empty());

  const Changes undone = compare(summary("cost:300,fp64:66"), summary("cost:100"));
  CHECK(undone.worse.empty());
  CHECK(undone.better == std::vector<Change>{{find_cause("fp64"), Change::How::lost, 66, 0}});
}

TEST_CASE("a hazard that was there is blamed only if it grew beside the other work") {
  CHECK(compare(summary("cost:100,division:30"), summary("cost:200,division:65")).worse.at(0).how ==
        Change::How::heavier);
  CHECK(worse("cost:100,division:50", "cost:400,division:50") == "more_work");
  CHECK(worse("cost:300,division:20", "cost:100,division:60").empty()); // Less of the other work.
}

TEST_CASE("a thread that does more of the job may take as much longer") {
  CHECK(worse("cost:100/256/128", "cost:400/1020/512").empty());
  CHECK(worse("cost:100/256/128", "cost:800/1020/512") == "more_work");
  CHECK(worse("cost:100/256/128", "cost:400/1020/128") == "more_work"); // It reads more for the same result.
  CHECK(worse("cost:100/256/0", "cost:400/1020/0").empty());            // A reduction.
  CHECK(worse("cost:400/1020/512", "cost:200/256/128") == "more_work");
}

TEST_CASE("what is slower under only some guesses is a doubt, and a known launch settles it") {
  const Changes changes =
      compare(summary("cost:100,long:1000"), summary("cost:200,long:1100,uncoalesced:50"));
  CHECK(changes.worse.empty());
  CHECK(changes.doubtful.at(0).slowdown == Slowdown{2, Guess::long_loops});
  const std::string before = "cost:100,long:1000,launch:aaaabbbb,known_cost:50";
  CHECK(worse(before, "cost:200,long:1100,launch:aaaabbbb,known_cost:90,uncoalesced:50") == "uncoalesced");
  CHECK(worse(before, "cost:200,long:2000,launch:aaaabbbb,known_cost:52,uncoalesced:50").empty());
  CHECK(worse(before, "cost:100,long:1000,launch:aaaacccc,known_cost:90") == "more_work"); // Another grid.
  CHECK(worse(before, "cost:100,long:1000,launch:ddddbbbb,known_cost:90").empty());        // Another job.
}

TEST_CASE("data in the cache can raise a doubt, and excuses nothing") {
  CHECK(compare(summary("cost:100,cached:30"), summary("cost:105,cached:60")).doubtful.size() == 1);
  CHECK(worse("cost:100,cached:30", "cost:200,cached:30") == "more_work");
}

TEST_CASE("fewer resident warps are named where nothing else explains the time") {
  CHECK(worse("cost:100,warps:64", "cost:150,warps:16") == "low_occupancy");
  CHECK(worse("cost:100,warps:64", "cost:100,warps:16").empty());
}

TEST_CASE("to trade a hazard for a lighter one is not worse") {
  CHECK(worse("cost:300,uncoalesced:80", "cost:150,bank_conflicts:60").empty());
}

TEST_CASE("lost tensor cores come first, unless the kernel is no slower") {
  CHECK(worse("cost:900,tensor_cores:60", "cost:100").empty());
  CHECK(worse("cost:100,tensor_cores:60", "cost:900,uncoalesced:80") == "tensor_cores uncoalesced");
  CHECK(worse("cost:100,tensor_cores:60", "cost:900,tensor_cores:10") ==
        "more_work"); // They are still there.
}

TEST_CASE("lost wide accesses are worse only if the kernel got costlier") {
  CHECK(worse("cost:100,wide_access:30", "cost:100").empty());
  CHECK(worse("cost:100,wide_access:30", "cost:150") == "wide_access");
}

TEST_CASE("against the first version, only what any model would see is worse") {
  const HazardSummary older = parse_hazard_summary("v1,cost:100,division:30,tensor_cores:60").value();
  CHECK(!is_current(older));
  CHECK(keys_of(compare(older, summary("cost:50,fp64:90")).worse) == "fp64 tensor_cores");
  CHECK(compare(older, summary("cost:9000,division:60,tensor_cores:5,uncoalesced:30")).worse.empty());
}

TEST_CASE("two summaries of the first version still compare by their hazards") {
  const auto first = [](const std::string& fields) { return parse_hazard_summary("v1," + fields).value(); };
  CHECK(keys_of(compare(first("cost:100"), first("cost:300,uncoalesced:60")).worse) == "uncoalesced");
  CHECK(compare(first("cost:100"), first("cost:300")).worse.empty());
}

TEST_CASE("a later version, and causes that are not known, explain nothing") {
  HazardSummary later = summary("cost:100");
  later.version += 1;
  CHECK(compare(later, summary("cost:900,fp64:90")).worse.empty());
  CHECK(worse("cost:100", "cost:900,of_tomorrow:90") == "more_work");
}

TEST_CASE("the significant hazards are the heavy ones, worst first, and any weight will do for an asset") {
  const HazardSummary kernel = summary("cost:100,call:26,division:9,fp64:50,tensor_cores:1,wide_access:60");
  CHECK(significant(kernel) == std::vector<Weighed>{{find_cause("fp64"), 50}, {find_cause("call"), 26}});
  CHECK(has_asset(kernel, "tensor_cores"));
  CHECK(!has_asset(kernel, "async_copy"));
  CHECK(!has_asset(kernel, "fp64"));
}

TEST_CASE("each cause has a key of its own, and a place in the documentation") {
  std::ostringstream page;
  page << std::ifstream(KB_TESTS_DIR "/../docs/hazards.md").rdbuf();
  for (const Cause& cause : causes()) {
    CAPTURE(cause.key);
    CHECK(find_cause(cause.key) == &cause);
    CHECK(find_metric(cause.key) == nullptr); // Findings name both in one field.
    CHECK(page.str().find("### `" + std::string(cause.key) + "`") != std::string::npos);
  }
  CHECK(find_cause("cost") == nullptr);
}

} // namespace
} // namespace kb::hazards::summary_test
