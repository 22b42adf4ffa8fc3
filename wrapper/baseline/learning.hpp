#pragma once

#include "baseline/ratchet.hpp"

// What `accept` does with a profile, besides recording figures.

namespace kb {

/// The measurements without the profile's copies of kernels that a build has rows for, or is about to. Those
/// rows keep their facts, as only the build knows all of them.
Measurements without_built_kernels(Measurements measurements, const Baseline& baseline);

/// Gives the launches of each kernel that ran to its rows, under every architecture, toolkit and variant.
/// With `is_whole_run`, a row whose kernel did not run keeps its launches, and loses its share.
void learn_launches(Baseline& rows, const Measurements& measurements, const RowSelection& only,
                    bool is_whole_run);

} // namespace kb
