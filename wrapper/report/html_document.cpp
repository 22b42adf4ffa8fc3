#include "report/html_document.hpp"

#include "report/digest.hpp"
#include "report/formats/page_files.hpp"
#include "sys/text.hpp"

namespace kb {

std::string render_document(const HtmlDocument& document) {
  const std::string brand =
      sprint("kernel-budget{}{}", document.command.empty() ? "" : " ", document.command);
  return fmt::format(fmt::runtime(k_document_html), fmt::arg("brand", brand),
                     fmt::arg("heading", markup_text(document.heading)), fmt::arg("tone", document.tone),
                     fmt::arg("opening", markup_text(document.opening)),
                     fmt::arg("summary", markup_text(document.summary)),
                     fmt::arg("shared_style", k_document_css), fmt::arg("style", document.style),
                     fmt::arg("theme", k_theme_js), fmt::arg("body", document.body));
}

std::string note_paragraphs(std::span<const std::string> notes) {
  std::string html;
  for (const std::string& note : notes) {
    html += sprint("<p>Note: {}.</p>\n", markup_text(note));
  }
  return html;
}

} // namespace kb
