#pragma once

#include "report/terminal_text.hpp"

#include <vector>

namespace kb {

/// Prose for a terminal: headings, wrapped paragraphs, and lines that must stay whole. Control characters in
/// what it is given are replaced.
class Page {
public:
  using Ink = Terminal::Ink;

  explicit Page(const Terminal& terminal);

  std::size_t width() const { return m_terminal.width; }

  /// Starts a section, after an empty line unless it is the first.
  void heading(std::string_view text);
  void paragraph(std::string_view text) { hanging("  ", text); }
  void bullet(std::string_view text) { hanging("  - ", text); }
  /// Wraps `text` to the right of `lead`, which is taken as it is.
  void hanging(std::string_view lead, std::string_view text, Ink ink = Ink::plain);
  /// Never wrapped, so that it can be pasted.
  void line(std::string_view text, Ink ink = Ink::plain);
  /// Cut off at the width of the page.
  void clipped(std::string_view text, Ink ink = Ink::plain);

  std::string take() { return inert_lines(m_text); }

private:
  Terminal m_terminal;
  std::string m_text;
};

} // namespace kb
