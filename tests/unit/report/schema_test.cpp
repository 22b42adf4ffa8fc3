#include "budget/budget_file.hpp"
#include "hazards/hazards.hpp"
#include "sys/json.hpp"

#include <doctest/doctest.h>

#include <set>

namespace kb {

namespace {

using KeySet = std::set<std::string_view>;

KeySet schema_keys(JsonValue table) {
  KeySet keys;
  table["properties"].for_each_member([&](std::string_view key, JsonValue) { keys.insert(key); });
  return keys;
}

KeySet key_set(const std::vector<std::string_view>& keys) {
  return {keys.begin(), keys.end()};
}

} // namespace

TEST_CASE("the budget file's schema has the program's keys and metrics") {
  const JsonDocument schema(read_file(KB_TESTS_DIR "/../config/kernel-budget.schema.json", k_mib), "schema");
  const JsonValue tables = schema.root()["properties"];
  CHECK((schema_keys(schema.root()) == key_set(top_level_keys())));
  CHECK((schema_keys(tables["defaults"]) == key_set(defaults_keys())));
  CHECK((schema_keys(tables["kernel"]["items"]) == key_set(rule_keys())));
  CHECK((schema_keys(tables["baseline"]) == key_set(baseline_keys())));

  KeySet all{"spills"};
  KeySet maximums{"spills"};
  for (const Metric& metric : metrics()) {
    CHECK((tables["defaults"]["properties"][metric.key]["description"].text() == metric.help));
    all.insert(metric.name);
    if (!metric.is_minimum()) {
      maximums.insert(metric.name);
    }
  }
  KeySet excusable;
  schema.root()["definitions"]["metric"]["enum"].for_each(
      [&](JsonValue name) { excusable.insert(name.text()); });
  CHECK((excusable == all));
  CHECK((schema_keys(tables["baseline"]["properties"]["tolerance"]) == maximums));
}

TEST_CASE("the schema and the manual have every hazard and asset") {
  const JsonDocument schema(read_file(KB_TESTS_DIR "/../config/kernel-budget.schema.json", k_mib), "schema");
  const std::string manual = read_file(KB_TESTS_DIR "/../docs/hazards.md", k_mib);
  std::map<hazards::Kind, KeySet> keys;
  for (const hazards::Cause& cause : hazards::causes()) {
    keys[cause.kind].insert(cause.key);
    CHECK(manual.find("### `" + std::string(cause.key) + "`") != std::string::npos);
  }
  for (const auto& [kind, expected] : keys) {
    KeySet listed;
    schema
        .root()["definitions"][std::array{"hazard", "asset", "loss"}[static_cast<std::size_t>(kind)]]["enum"]
        .for_each([&](JsonValue name) { listed.insert(name.text()); });
    CHECK((listed == expected));
  }
}

} // namespace kb
