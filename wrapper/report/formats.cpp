#include "report/formats.hpp"

#include "sys/error.hpp"

namespace kb {

// Each is in the file of its name under formats/.
std::string render_table(const View& view);
std::string render_table_diff(const Diff& diff, const Context& context);
std::string render_json(const View& view);
std::string render_json_diff(const Diff& diff, const Context& context);
std::string render_csv(const View& view);
std::string render_csv_diff(const Diff& diff, const Context& context);
std::string render_markdown(const View& view);
std::string render_markdown_diff(const Diff& diff, const Context& context);
std::string render_github(const View& view);
std::string render_github_diff(const Diff& diff, const Context& context);
std::string render_sarif(const View& view);
std::string render_junit(const View& view);
std::string render_html(const View& view);

namespace {

constexpr Format k_formats[] = {
    {"table", render_table, render_table_diff},
    {"json", render_json, render_json_diff},
    {"csv", render_csv, render_csv_diff},
    {"markdown", render_markdown, render_markdown_diff},
    {"github", render_github, render_github_diff},
    {"sarif", render_sarif, nullptr},
    {"junit", render_junit, nullptr},
    {"html", render_html, nullptr},
};

} // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format& format : k_formats) {
    names.emplace_back(format.name);
  }
  return names;
}

std::vector<std::string> diff_format_names() {
  std::vector<std::string> names = format_names();
  std::erase_if(names, [](const std::string& name) { return find_format(name).render_diff == nullptr; });
  return names;
}

const Format& find_format(std::string_view name) {
  for (const Format& format : k_formats) {
    if (format.name == lowercase(name)) {
      return format;
    }
  }
  throw Error("unknown format '{}'; the formats are {}", printable(name), join(format_names(), ", "));
}

} // namespace kb
