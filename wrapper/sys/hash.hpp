#pragma once

#include <string>
#include <string_view>

namespace kb {

/// Sixteen hexadecimal digits (XXH3). Stored formats rely on it, so it must never change.
std::string hash_hex(std::string_view bytes);

} // namespace kb
