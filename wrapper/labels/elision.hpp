#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kb {

/// How much of a name may go. Each step drops what the one before it does, and more.
enum class Elision : std::uint8_t {
  shared,     ///< The arguments that all the names have in common.
  qualifiers, ///< The namespaces, and the name of a nested template that they have in common.
  implied,    ///< The arguments that no longer tell it apart, given those before them; and blanks.
};

/// Each of `names` with "…" in place of what does not tell it from the others. It takes linear time.
std::vector<std::string> elide(std::span<const std::string_view> names, Elision elision);

/// A bracketed list with one "…" for each gap and inner bracket: "<…,Tile<4,…>,8>" becomes "<…Tile…4…8>".
std::string without_inner_brackets(std::string_view list);

} // namespace kb
