#pragma once

#include "model/kernel.hpp"

#include <string_view>

namespace kb {

void append(Measurements& to, Measurements&& from);

/// Adds the summaries of `more` that `texts` lacks.
void unite(HazardTexts& texts, const HazardTexts& more);

/// Gives every kernel that lacks one its demangled name.
void name_kernels(Measurements& measurements);

/// Sorts everything, so that the order of the inputs never shows, and leaves one entry for a kernel that was
/// built or linked more than once, with the worst of each figure. Where the source is unknown, two entries
/// may be two kernels, so only equal ones are merged.
void normalise(Measurements& measurements);

/// Whether CMake would give `source` an object of that name, as far as the name shows.
bool is_object_of(std::string_view object, std::string_view source);

/// Orders "sm_90" before "sm_100", and "12.9" before "12.10".
bool natural_less(std::string_view a, std::string_view b);

} // namespace kb
