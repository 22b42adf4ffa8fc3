#pragma once

#include "report/view.hpp"

namespace kb {

/// One output format. Each has a file of its own, and none prints.
struct Format {
  std::string_view name;
  std::string (*render)(const View&);
  std::string (*render_diff)(const Diff&, const Context&); ///< Null if a diff has no such form.
};

std::vector<std::string> format_names();
/// Those that a diff has too.
std::vector<std::string> diff_format_names();

/// An Error that lists the formats if there is none of that name.
const Format& find_format(std::string_view name);

} // namespace kb
