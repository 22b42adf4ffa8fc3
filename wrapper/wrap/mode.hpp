#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kb {

/// What a wrapped command does about a violation.
enum class Mode : std::uint8_t { error, warn, record, off };

constexpr std::array<std::string_view, 4> k_mode_names{"error", "warn", "record", "off"};

inline std::string_view mode_name(Mode mode) {
  return k_mode_names[static_cast<std::size_t>(mode)];
}

} // namespace kb
