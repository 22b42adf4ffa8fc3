#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kb {

std::string_view tool_version();

/// A dotted version; the parts that were not written are zero.
struct Version {
  std::array<std::int64_t, 3> parts{};
  std::size_t count = 0;
};

std::optional<Version> parse_version(std::string_view text);

} // namespace kb
