#pragma once

#include <optional>
#include <string_view>

namespace kb {

/// A real architecture: sm_90a is {90, 'a'}.
struct Arch {
  int number = 0;
  char suffix = 0; ///< 'a', 'f' or none.

  auto operator<=>(const Arch&) const = default;
};

/// Reads "sm_90a", "compute_90", "lto_90", "90" or "9.0".
std::optional<Arch> parse_arch(std::string_view text);

/// Whether two names differ at most in their suffix. nvlink 12.0 and 12.4 drop the suffix.
bool same_chip(std::string_view a, std::string_view b);

} // namespace kb
