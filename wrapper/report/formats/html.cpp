#include "report/digest.hpp"
#include "report/formats.hpp"
#include "report/formats/html_data.hpp"
#include "report/formats/page_files.hpp"
#include "report/html_document.hpp"
#include "sys/json.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// Where nothing was enforced, "0 violations" would read as a pass.
std::string page_summary(const View& view) {
  const std::string counts = view.verdict.summary.text();
  const bool is_judged =
      !view.context.budget.empty() && !view.verdict.summary.enforces_nothing && !view.lists_hazards;
  return is_judged ? counts : replace_all(counts, ", 0 violations", "");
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
                          .summary = page_summary(view),
                          .style = k_report_css,
                          .body = body});
}

} // namespace kb
