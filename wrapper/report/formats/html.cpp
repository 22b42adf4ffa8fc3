#include "report/digest.hpp"
#include "report/formats.hpp"
#include "report/formats/html_data.hpp"
#include "report/formats/page_files.hpp"
#include "sys/text.hpp"

namespace kb {

std::string render_html(const View& view) {
  const std::string_view verdict = headline(view);
  return fmt::format(fmt::runtime(k_page_html), fmt::arg("style", k_page_css), fmt::arg("script", k_page_js),
                     fmt::arg("verdict", verdict),
                     fmt::arg("tone", replace_all(lowercase(verdict), " ", "-")),
                     fmt::arg("summary", markup_text(view.verdict.summary.text())),
                     // With no "<" in it, nothing in the data can end its script element.
                     fmt::arg("data", replace_all(html_data(view), "<", "\\u003c")));
}

} // namespace kb
