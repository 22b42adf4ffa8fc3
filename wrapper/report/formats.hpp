#pragma once

#include "report/view.hpp"

namespace kb {

/// One output format. Each has a file of its own, and none prints.
struct Format {
  std::string_view name;
  std::string (*render)(const View&);
  std::string (*render_diff)(const Diff&, const Context&); ///< Null if a diff has no such form.
};

/// An Error that lists the formats if there is none of that name.
const Format& find_format(std::string_view name);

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

} // namespace kb
