#include "report/terminal_text.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

bool starts_character(char c) {
  return (c & 0xC0) != 0x80;
}

} // namespace

std::string Terminal::paint(Ink ink, std::string_view text) const {
  constexpr std::string_view k_codes[] = {"", "1", "2", "1;31", "1;33", "32", "36"};
  return colour && ink != Ink::plain
             ? sprint("\x1b[{}m{}\x1b[0m", k_codes[static_cast<std::size_t>(ink)], text)
             : std::string(text);
}

std::size_t columns_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string last_columns(std::string_view text, std::size_t width) {
  std::size_t columns = columns_of(text);
  if (columns <= width) {
    return std::string(text);
  }
  while (!text.empty() && (columns >= width || !starts_character(text[0]))) {
    columns -= starts_character(text[0]) ? 1 : 0;
    text.remove_prefix(1);
  }
  return sprint("…{}", text);
}

} // namespace kb
