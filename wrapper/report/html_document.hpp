#pragma once

#include <span>
#include <string>

namespace kb {

/// A page that is one file and uses no network. All have the same head, banner and theme.
struct HtmlDocument {
  std::string_view command; ///< "history"; empty for the report.
  std::string_view heading; ///< Plain text, as are the opening and the summary.
  std::string_view tone;    ///< The class in document.css that gives the heading its colour.
  std::string_view opening; ///< The result in words, if the heading needs any.
  std::string_view summary;
  std::string_view style; ///< What it needs besides document.css.
  std::string_view body;  ///< Markup.
};

std::string render_document(const HtmlDocument& document);

/// A paragraph of markup for each.
std::string note_paragraphs(std::span<const std::string> notes);

} // namespace kb
