#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kb {

/// What the reader's terminal can do.
struct Terminal {
  std::size_t width = 120;
  bool colour = false;

  enum class Ink : std::uint8_t { plain, bold, faint, red, yellow, green, cyan };
  std::string paint(Ink ink, std::string_view text) const;
};

/// The columns that UTF-8 text takes, counting one for each character.
std::size_t columns_of(std::string_view text);
/// The end of `text`, after an ellipsis if it is wider than `width`.
std::string last_columns(std::string_view text, std::size_t width);

/// `text` with no line that a CI runner would take for a command. A path or a name may start a line, and
/// GitHub acts on one that starts with "::" or holds "##[".
std::string inert_lines(std::string_view text);

} // namespace kb
