#pragma once

#include "model/kernel.hpp"

namespace kb {

/// The text of a first budget file under which `measurements` pass, given a baseline of them.
std::string starter_budget(const Measurements& measurements, bool strict);

} // namespace kb
