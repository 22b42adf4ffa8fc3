#include "report/digest.hpp"
#include "report/formats.hpp"
#include "report/formats/html_data.hpp"
#include "report/formats/page_files.hpp"
#include "report/html_document.hpp"
#include "report/opening.hpp"
#include "sys/json.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

std::string page_opening(const View& view) {
  if (view.lists_hazards || view.context.budget.empty()) {
    return "";
  }
  std::vector<std::string> texts;
  for (const Sentence& sentence : opening(view)) {
    texts.push_back(sentence.text());
  }
  return join(texts, " ");
}

} // namespace

// The page is ASCII, which Chromium decodes several times faster; a large page would otherwise stall.
std::string render_html(const View& view) {
  const std::string_view verdict = headline(view);
  const std::string body =
      fmt::format(fmt::runtime(k_report_html), fmt::arg("data", with_unicode_escapes(html_data(view))),
                  fmt::arg("script", with_unicode_escapes(std::string(k_report_js))));
  return render_document({.heading = verdict,
                          .tone = replace_all(lowercase(verdict), " ", "-"),
                          .opening = page_opening(view),
                          .summary = view.verdict.summary.text(),
                          .style = k_report_css,
                          .body = body});
}

} // namespace kb
