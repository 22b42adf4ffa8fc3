#pragma once

#include "model/arch.hpp"

namespace kb::binary {

/// Whether the text's first directive is `.version`.
bool is_ptx(std::string_view text);

/// The architecture of its `.target` directive; an Error if it has none.
Arch ptx_target(std::string_view text);

/// The text as ptxas wants it: with no byte order mark, and none of the zeros that end it in a binary.
std::string_view plain_ptx(std::string_view text);

} // namespace kb::binary
