#pragma once

#include <string>
#include <string_view>

// Users' text as GitHub-flavoured Markdown for a table cell, where it stays text: no markup, link, mention or
// reference. Control characters become blanks, and very long text is cut.

namespace kb {

/// All of `text` as one code span; nothing if it is empty.
std::string markdown_code(std::string_view text);
/// `text` as prose, with each word that Markdown or GitHub could act on in a code span.
std::string markdown_prose(std::string_view text);

} // namespace kb
