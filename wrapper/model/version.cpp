#include "model/version.hpp"

#include "sys/text.hpp"

namespace kb {

std::string_view tool_version() {
  return KB_VERSION;
}

std::optional<Version> parse_version(std::string_view text) {
  Version version;
  do {
    const auto part = consume_integer(text);
    if (!part || *part < 0 || *part > 99999 || version.count == version.parts.size()) {
      return std::nullopt;
    }
    version.parts[version.count++] = *part;
  } while (consume(text, "."));
  return text.empty() ? std::optional(version) : std::nullopt;
}

} // namespace kb
