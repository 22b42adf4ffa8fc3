#pragma once

#include "store/record.hpp"

namespace kb {

/// Triton's cache does not record tl.constexpr arguments, so specialisations can share a name. This numbers
/// them from the smallest tiles up, as in "scale<warps=4, stages=3, #2>". A number means the same tiles on
/// every architecture, and a kernel that two of the records have gets one number.
void number_triton_groups(std::vector<Record>& records);

} // namespace kb
