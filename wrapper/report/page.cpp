#include "report/page.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_widest_prose = 100;
constexpr std::size_t k_narrowest_prose = 24;

} // namespace

Page::Page(const Terminal& terminal) : m_terminal(terminal) {
  m_terminal.width = std::min(terminal.width, k_widest_prose);
}

void Page::heading(std::string_view text) {
  m_text += m_text.empty() ? "" : "\n";
  hanging("", text, Ink::bold);
}

void Page::hanging(std::string_view lead, std::string_view text, Ink ink) {
  const std::size_t indent = columns_of(lead);
  const std::size_t room = std::max(width(), indent + k_narrowest_prose) - indent;
  std::string start(lead);
  std::string words;
  for (const std::string_view word : split(text, ' ')) {
    if (!words.empty() && columns_of(words) + 1 + columns_of(word) > room) {
      line(start + words, ink);
      start.assign(indent, ' ');
      words.clear();
    }
    words += sprint("{}{}", words.empty() ? "" : " ", word);
  }
  line(start + words, ink);
}

void Page::clipped(std::string_view text, Ink ink) {
  constexpr std::string_view ellipsis = "...";
  if (columns_of(text) <= width()) {
    line(text, ink);
    return;
  }
  std::size_t end = 0;
  while (end < text.size() && columns_of(text.substr(0, end + 1)) + ellipsis.size() <= width()) {
    ++end;
  }
  line(sprint("{}{}", text.substr(0, end), ellipsis), ink);
}

void Page::line(std::string_view text, Ink ink) {
  m_text += m_terminal.paint(ink, printable(text.substr(0, text.find_last_not_of(' ') + 1))) + "\n";
}

} // namespace kb
