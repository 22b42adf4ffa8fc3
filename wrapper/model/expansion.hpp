#pragma once

#include <string_view>

namespace kb {

/// Whether `symbol` would demangle to more than about `limit` bytes. A mangled name refers back to its own
/// parts, so a few hundred characters can stand for more text than there is memory, and the demangler cannot
/// be stopped.
bool expands_beyond(std::string_view symbol, double limit);

} // namespace kb
