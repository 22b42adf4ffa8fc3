#include "report/digest.hpp"
#include "report/formats.hpp"
#include "report/formats/html_data.hpp"
#include "report/formats/page_files.hpp"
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
  return fmt::format(fmt::runtime(k_page_html), fmt::arg("style", k_page_css),
                     fmt::arg("script", with_unicode_escapes(std::string(k_page_js))),
                     fmt::arg("verdict", verdict),
                     fmt::arg("tone", replace_all(lowercase(verdict), " ", "-")),
                     fmt::arg("summary", markup_text(page_summary(view))),
                     fmt::arg("data", with_unicode_escapes(html_data(view))));
}

} // namespace kb
