#pragma once

#include "hazards/rule.hpp"

// Each looks at the addresses that the model saw, finds an edit, and has the model run the kernel with it.

namespace kb::hazards {

/// The padding or the swizzle for the array in shared memory that has the worst conflicts.
std::optional<WorkedCure> cure_by_layout(const Profile& profile, const Demand& demand);

/// The alignment that lets each lane move its record in fewer accesses, of those with that shape.
std::optional<WorkedCure> cure_by_alignment(const Profile& profile, const Demand& demand, Shape shape);

/// The shape of the block, or the swap of its axes, that puts neighbouring lanes at neighbouring addresses.
std::optional<WorkedCure> cure_by_block_shape(const Profile& profile, const Demand& demand);

inline double time_under(const Profile& profile, const Demand& demand, const timing::Setting& setting) {
  return timing::time_of(timing::profile_under(*profile.outline, demand, setting));
}

} // namespace kb::hazards
