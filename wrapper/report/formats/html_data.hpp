#pragma once

#include "report/view.hpp"

namespace kb {

/// The JSON that html_page/report.js shows. Entries have much in common, so each distinct value is stored
/// once in "parts", and a row is a list of indices into that, named by "fields". The occupancy curves are
/// worked out here, so that the page has no arithmetic of its own.
std::string html_data(const View& view);

} // namespace kb
