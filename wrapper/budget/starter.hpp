#pragma once

#include "model/kernel.hpp"

namespace kb {

/// The text of a first budget file under which `measurements` pass, given a baseline of them. `schema` is
/// where editors find the file's JSON Schema; it may be empty.
std::string starter_budget(const Measurements& measurements, bool strict);

} // namespace kb
