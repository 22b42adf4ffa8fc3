#pragma once

#include "baseline/row.hpp"
#include "hazards/hazards.hpp"

namespace kb {

/// The summaries that this version of the model made, or else an earlier one. If there are none, the hazards
/// are unknown.
std::vector<HazardSummary> known_summaries(const HazardTexts& texts);
/// Only those of this version, whose times compare.
std::vector<HazardSummary> current_summaries(const HazardTexts& texts);

/// Whether the two say the same of the code, whatever launches they were made for.
bool model_same_code(const HazardTexts& one, const HazardTexts& other);

/// Gives the summaries of one code the times at a known launch that `from` has for it.
void take_known_times(HazardTexts& texts, const HazardTexts& from);

/// How a kernel's time differs, and why; nothing if either side's is unknown. A kernel that was built in
/// several ways is worse if one of its builds is worse than every earlier one.
hazards::Changes hazard_changes(const HazardTexts& before, const HazardTexts& after);
/// Provisional code is never compared with final code.
hazards::Changes hazard_changes(const BaselineRow& before, const BaselineRow& after);

/// The hazards that have come and the assets that have gone, however light.
std::vector<hazards::Change> slight_losses(const BaselineRow& before, const BaselineRow& after);

/// Of a source that is built in several ways: whether every build is now worse than one of the earlier ones.
bool has_lost_best_build(const BaselineRow& before, const BaselineRow& after);

/// "gained double-precision arithmetic"
std::string change_text(const hazards::Change& change);

} // namespace kb
