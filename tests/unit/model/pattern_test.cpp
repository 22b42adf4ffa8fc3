#include "model/pattern.hpp"

#include <doctest/doctest.h>

#include <deque>

namespace kb {

TEST_CASE("a set of patterns finds those that match one by one") {
  const std::vector<std::string> names{"k",
                                       "k(float*)",
                                       "a::k(float*)",
                                       "a::b::k<int, 4u>(float const*, int)",
                                       "a::(anonymous namespace)::k<a::k>(int)",
                                       "run<main::{lambda(int)#2}>(int)",
                                       "scale<warps=4, stages=3, #2>",
                                       "fill#2<float>(float*)"};
  // Every part of every name is a pattern, and is one again with a wildcard after it.
  std::deque<Pattern> patterns;
  PatternSet set;
  for (const std::string& name : names) {
    for (std::size_t start = 0; start < name.size(); ++start) {
      for (std::size_t length = 1; start + length <= name.size(); ++length) {
        set.add(patterns.emplace_back(pattern_for(name.substr(start, length), true)));
        set.add(patterns.emplace_back(name.substr(start, length) + "*"));
      }
    }
  }
  for (const char* group : {"scale<warps=4, stages=3>", "fill<float>", "fill"}) {
    set.add(patterns.emplace_back(group));
  }
  for (const std::string& text : names) {
    CAPTURE(text);
    const MatchableName name(text);
    std::vector<std::size_t> expected;
    for (std::size_t number = 0; number < patterns.size(); ++number) {
      if (patterns[number].matches(name)) {
        expected.push_back(number);
      }
    }
    CHECK(expected.size() > 2);
    CHECK(set.matching(name) == expected);
  }
}

} // namespace kb
