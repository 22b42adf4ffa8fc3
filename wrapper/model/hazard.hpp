#pragma once

#include "model/estimate.hpp"
#include "model/kernel.hpp"

#include <string_view>

// A hazard is something slow that a kernel does. An asset is something fast that it has and can lose.
// Both are named by the key of their cause; hazards/rules.cpp has the table.

namespace kb {

/// A hazard or an asset, as found in one kernel.
struct Hazard {
  std::string cause;
  /// From 1 to 99. For a hazard, the percentage of the kernel's modelled cost that its cure would save; for
  /// an asset, how much the kernel leans on it. It explains a time, and decides nothing alone.
  int weight = 0;
  std::string detail;              ///< Of its heaviest place: "32 lanes share one bank".
  std::string function;            ///< The symbol that holds that place: the kernel's or a callee's.
  std::uint64_t offset = 0;        ///< Of that place, in bytes from the start of its section.
  std::vector<Location> locations; ///< Up to three, heaviest first; none if the code has no lines.
  Advice advice;

  bool operator==(const Hazard&) const = default;
};

/// What the lock file and the JSON report keep of a kernel's hazards and assets. It has no lines, and its
/// figures are coarse, so that it outlives harmless edits.
struct HazardSummary {
  struct Entry {
    std::string cause;
    int weight = 0;

    bool operator==(const Entry&) const = default;
  };

  int version = 0;               ///< Of the rules and the model. The figures of two versions do not compare.
  std::vector<Estimate> guessed; ///< From the code alone. Under a guess that it lacks, the first holds.
  std::string launch;            ///< A digest of what was known of the launch; empty if nothing was.
  std::vector<Estimate> known;   ///< As `guessed`, for what that leaves open.
  std::int64_t warps = 0;        ///< How many are resident, under the first guess.
  std::vector<Entry> entries;    ///< Sorted by cause. Causes that this version does not know are kept.

  /// Zero if the kernel does not have it.
  int weight_of(std::string_view cause) const;
  bool operator==(const HazardSummary&) const = default;
};

/// All that was found in one kernel.
struct Hazards {
  HazardSummary summary;
  std::vector<Hazard> found; ///< One for each of the summary's entries: hazards, then assets, heaviest first.
  std::vector<Hazard> light; ///< The hazards that weigh too little for the summary.
  Hazard bound; ///< Its cause is more_work, its detail the busiest unit, and its places those that load that
                ///< most.
  bool calls_pointer = false; ///< What it calls that way was not analysed.

  /// Null if the kernel does not have it.
  const Hazard* find(std::string_view cause) const;
  bool operator==(const Hazards&) const = default;
};

/// "v2,cost:1500/256/128,warps:64,fp64:85". Never empty, and without blanks.
std::string to_text(const HazardSummary& summary);
/// Empty if `text` does not have that form.
std::optional<HazardSummary> parse_hazard_summary(std::string_view text);

} // namespace kb
