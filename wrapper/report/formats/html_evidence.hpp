#pragma once

#include "baseline/row.hpp"
#include "explain/listing.hpp"
#include "report/formats/html_parts.hpp"

// What a kernel's page shows of its machine code and its source.

namespace kb {

/// The peak of live registers, and the hazards and assets that are significant or differ from `before`, which
/// may be null. It writes null if the code was not decoded.
void write_html_code(JsonWriter& json, const Kernel& kernel, const BaselineRow* before);

/// The file and the text of each line are parts.
void write_html_listing(JsonWriter& json, HtmlParts& parts, const Kernel& kernel, const Listing& listing);

} // namespace kb
