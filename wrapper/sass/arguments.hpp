#pragma once

#include "sass/function.hpp"

// What a kernel does with its arguments. Only one that shapes the work may be stored, as any other could be a
// seed or a key. So whatever cannot be followed counts as `other`.

namespace kb::sass {

enum class ArgumentUse : std::uint8_t {
  other,
  flag,  ///< It is tested, and gets into no result.
  shape, ///< It limits an index or a loop, or it is a stride in an address.
};

/// One for each of the kernel's parameters.
std::vector<ArgumentUse> find_argument_uses(const Code& code);

} // namespace kb::sass
