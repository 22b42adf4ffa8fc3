#include "report/formats.hpp"

#include "sys/error.hpp"

namespace kb {

const Format& find_format(std::string_view name) {
  static constexpr Format k_formats[] = {
      {"table", render_table, render_table_diff},
      {"json", render_json, render_json_diff},
      {"csv", render_csv, render_csv_diff},
      {"markdown", render_markdown, render_markdown_diff},
      {"github", render_github, render_github_diff},
      {"sarif", render_sarif, nullptr},
      {"junit", render_junit, nullptr},
      {"html", render_html, nullptr},
  };
  std::vector<std::string> names;
  for (const Format& format : k_formats) {
    if (format.name == lowercase(name)) {
      return format;
    }
    names.emplace_back(format.name);
  }
  throw Error("unknown format '{}'; the formats are {}", printable(name), join(names, ", "));
}

} // namespace kb
