#pragma once

#include "timing/warp.hpp"

namespace kb::timing {

/// A source as a float instruction sees it, with its sign changed as the operand asks. Of a double, this
/// takes the high half.
Value float_source(const Operand& operand, Value value, Warp& warp);

} // namespace kb::timing
