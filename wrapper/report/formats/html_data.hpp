#pragma once

#include "report/view.hpp"

namespace kb {

/// The script elements with the JSON that html_page/data.js reads. They hold the lists "about", "parts",
/// "rows" and "subjects". A row is a list of numbers of parts, which "about" names.
std::string html_data(const View& view);

} // namespace kb
