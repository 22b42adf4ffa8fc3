#include "sys/json.hpp"

#include "support.hpp"

#include <doctest/doctest.h>

namespace kb {

TEST_CASE("JSON may nest 256 deep, and no deeper") {
  const auto error_at = [](std::size_t depth) {
    const std::string branch = std::string(depth - 1, '[') + std::string(depth - 1, ']');
    return test::error_of(
        [&] { const JsonDocument parsed(sprint("{{\"a\":{0},\n\"b\":{0}}}", branch), "r.json"); });
  };
  CHECK(error_at(256).empty());
  CHECK(error_at(257).starts_with("r.json:1: damaged JSON (nested more than 256 deep)"));
}

TEST_CASE("members of an object are found in any order, and again") {
  const JsonDocument document(R"({"a":1,"bb":2,"c":3})", "r.json");
  const JsonValue root = document.root();
  for (const auto& [key, number] : {std::pair("c", 3), {"c", 3}, {"a", 1}, {"bb", 2}, {"a", 1}}) {
    CHECK(root[key].count(9) == number);
    CHECK_FALSE(root.has("b"));
  }
}

} // namespace kb
