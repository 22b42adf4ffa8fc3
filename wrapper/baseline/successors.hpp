#pragma once

#include "baseline/pairing.hpp"

namespace kb {

/// Gives the present rows that have no match a forerunner among `pairing.vanished`, where there is one: the
/// same template with other arguments, the same name in another namespace, or the same code under another
/// name. A row that surely has a successor no longer counts as vanished.
void pair_successors(const Rows& present, Pairing& pairing);

} // namespace kb
