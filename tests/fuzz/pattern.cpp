#include "model/pattern.hpp"

#include <algorithm>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry point
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // A pattern, a newline, and a name or path.
  const std::size_t split = std::min(text.find('\n'), size);
  const std::string_view subject = text.substr(std::min(split + 1, size));
  const std::string name = kb::demangle(subject);
  const kb::MatchableName matchable(name);
  kb::Pattern(text.substr(0, split)).matches(matchable);
  kb::Pattern(kb::pattern_for(name)).matches(matchable);
  kb::short_name(name, split % 40);
  kb::without_parameters(kb::identity(name));
  kb::matches_path(text.substr(0, split), subject);
  return 0;
}
