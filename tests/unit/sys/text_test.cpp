#include "sys/json.hpp"
#include "sys/process.hpp"
#include "sys/text.hpp"

#include <doctest/doctest.h>

namespace kb {

TEST_CASE("a quoted word reaches a real shell as it was") {
  for (const std::string word : {"", "plain", "it's", "$(echo no) `x` \"y\" \\ *", "a\nb"}) {
    CHECK(run_captured({"/bin/sh", "-c", "printf %s " + shell_quote(word)}).output == word);
  }
}

TEST_CASE("the members of an object can be asked for in any order") {
  const JsonDocument document(R"({"a": "1", "b": "2", "c": "3"})", "test");
  const JsonValue root = document.root();
  std::string found;
  for (const std::string_view key : {"a", "b", "c", "c", "x", "b", "x", "a", "c"}) {
    found += root.has(key) ? root[key].text() : "-";
  }
  CHECK(found == "1233-2-13");
}

TEST_CASE("bytes that are not UTF-8 are replaced, and the rest is kept") {
  CHECK(valid_utf8("größe \xFF…\xE2") == "größe \xEF\xBF\xBD…\xEF\xBF\xBD");
}

} // namespace kb
