#pragma once

#include "hazards/hazards.hpp"
#include "timing/assumptions.hpp"
#include "timing/estimate.hpp"

#include <algorithm>

// To add a cause: write a file in causes/ that defines its rule, name it in rules.cpp, describe it in
// docs/hazards.md, and raise k_version.

namespace kb::hazards {

using sass::Category;
using sass::Index;
using sass::k_none;
using sass::Operation;
using sass::Pipe;
using sass::Space;
using timing::Access;
using timing::Callee;
using timing::Cost;
using timing::integer_slots;
using timing::Profile;
using timing::Shape;
using timing::Site;
using timing::slots;
using timing::Value;

/// A lane must have this many bytes on their way for a full multiprocessor to keep memory busy.
constexpr double k_enough_bytes_in_flight = 16;

/// The part of its wait that a load would save if its batch had that many, in all its runs.
inline Cost avoidable_wait(const Site& site) {
  const double share = site.batch_bytes > 0 ? 1 - site.batch_bytes / k_enough_bytes_in_flight : 0;
  return {.waiting = site.cost.waiting * std::max(share, 0.0)};
}

/// What one more wait for memory would cost.
inline Cost wait_for_memory(const Profile& profile) {
  return {.waiting = measured::k_dram_latency / profile.setting.resident_warps};
}

/// Whether the kernel touches no data. Libraries leave one that prints or traps where a GPU lacks a feature.
inline bool is_stub(const Profile& profile) {
  return std::ranges::none_of(profile.sites, [](const Site& site) {
    return site.is_in(Space::global) || site.is_in(Space::generic) || site.is_in(Space::texture);
  });
}

/// One line about a place. A "{}" in the text stands for the name if there is one, and else for the number.
struct Detail {
  std::string_view text;
  double number = 0;
  std::string_view name;
};

/// What a rule has found in a kernel.
struct Tally {
  struct Place {
    Index function = 0;
    Index at = 0;
    double size = 0;
    Detail detail;
  };

  Cost total;
  std::vector<Place> places;
  bool is_only_cold = true; ///< All its places are there for errors, or for extreme numbers.

  /// For a hazard, `cost` is what its cure would save there; for an asset, what losing it would add.
  void add(const Site& site, const Cost& cost, const Detail& detail) {
    if (const double size = cost.sum(); size > 0) {
      total += cost;
      is_only_cold = is_only_cold && site.is_cold;
      places.push_back({site.function, site.at, size, detail});
    }
  }
};

/// A cure that was worked out for one kernel, with the model's time once it is made.
struct WorkedCure {
  std::string text;
  double time = 0;
};

struct Rule {
  Cause cause;
  void (*find)(const Profile&, Tally&);
  /// Of a hazard: the best of the cures that can be computed and tried, if any applies.
  std::optional<WorkedCure> (*work_out)(const Profile&, const Demand&) = nullptr;
  /// Of a hazard: whether the kernel's task calls for it, so that no cure is to be advised.
  bool (*is_meant)(const Profile&) = nullptr;
  /// Of an asset: its loss explains the hazards that come with it, and so is named first.
  bool is_decisive = false;
  /// Of a hazard: it is in the instructions themselves, so that every version of the model finds it.
  bool is_plain_to_see = false;
};

/// In the order of causes().
std::span<const Rule* const> rules();

} // namespace kb::hazards
