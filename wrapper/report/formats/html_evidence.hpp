#pragma once

#include "budget/verdict.hpp"
#include "explain/listing.hpp"
#include "report/formats/html_parts.hpp"

// What a kernel's page shows of its machine code and its source.

namespace kb {

/// The peak of live registers, the assets, and the hazards that are worth curing, that one of the kernel's
/// `findings` names, or that differ from `before`, which may be null. It writes null if the code was not
/// decoded.
void write_html_code(JsonWriter& json, const Kernel& kernel, const Policy& policy, const BaselineRow* before,
                     std::span<const Finding* const> findings);

/// The file and the text of each line are parts.
void write_html_listing(JsonWriter& json, HtmlParts& parts, const Kernel& kernel, const Listing& listing);

} // namespace kb
