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

std::string inert_lines(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (trim(line).starts_with("::")) {
      result.append(line.substr(0, line.find(':'))).append("./");
      line.remove_prefix(line.find(':'));
    }
    result += line;
  }
  return replace_all(result, "##[", "## [");
}

} // namespace kb
