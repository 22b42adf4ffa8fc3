#pragma once

#include "baseline/row.hpp"

// What two rows of different names say about being one kernel.

namespace kb {

/// Orders rows by how much they allow: spills first, then registers.
std::pair<Amount, Amount> severity_of(const BaselineRow& row);

/// The spill stores and loads as text.
std::string spills_key(const BaselineRow& row);
/// The same with the other figures that every kind of input gives.
std::string resources_key(const BaselineRow& row);

/// Whether the machine code is the same, as far as rows can prove it. Equal registers are common, so it takes
/// equal hazards and modelled cost too or, where those are unknown, equal spills above zero.
bool has_same_code(const BaselineRow& before, const BaselineRow& after);

/// How much speaks for a rename of a kernel that also changed: a word that the names share, the same
/// parameters, a similar modelled cost. Zero unless it is enough for a guess.
int rename_evidence(const BaselineRow& before, const BaselineRow& after);

} // namespace kb
