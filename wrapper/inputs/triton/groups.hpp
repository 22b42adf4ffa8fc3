#pragma once

#include "store/record.hpp"

namespace kb {

inline void number_triton_groups(std::vector<Record>& /*records*/) {}

} // namespace kb
