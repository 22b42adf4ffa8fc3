#pragma once

#include "model/occupancy.hpp"
#include "report/formats/html_parts.hpp"

namespace kb {

/// A kernel's occupancy, and its curves against registers, block size and shared memory. They are worked out
/// here, so that the page has no arithmetic of its own. Each curve is a part.
void write_html_launch(JsonWriter& json, HtmlParts& parts, Demand demand);

} // namespace kb
