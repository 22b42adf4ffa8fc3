#pragma once

#include "hazards/profile.hpp"

namespace kb::hazards {

/// A lane must have this many bytes on their way for a full multiprocessor to keep memory busy.
constexpr double k_enough_bytes_in_flight = 16;

/// Some 900 cycles of latency under load, over 48 resident warps.
constexpr double k_wait_for_memory = 19;

/// The constant cache serves one word at a run-time index in this many cycles.
constexpr double k_constant_address = 2;

/// What an access to a generic address costs more than one whose space is known: a longer way through the
/// load and store unit, and an address of 64 bits, whose instructions are counted as any others.
constexpr Cost k_generic_access = {.issue = 3 * k_slot, .l1 = 1};

/// The part of its wait that a load would save if its batch had `bytes` for each lane.
inline Cost avoidable_wait(const Access& access, double bytes) {
  return {.waiting = access.cost.waiting * std::max(1 - access.batch_bytes / bytes, 0.0)};
}

/// Gives each site that uses memory its `access`, and adds that to its cost.
void weigh_accesses(Profile& profile);

} // namespace kb::hazards
