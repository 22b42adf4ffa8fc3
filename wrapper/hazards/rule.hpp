#pragma once

#include "hazards/hazards.hpp"
#include "hazards/profile.hpp"

// To add a cause: write a file in causes/ that defines its rule, name it in rules.cpp, describe it in
// docs/hazards.md, and raise k_version.

namespace kb::hazards {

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
  void add(const Profile& profile, const Site& site, const Cost& cost, const Detail& detail) {
    if (const double size = cost.sum(); size > 0) {
      total += cost;
      is_only_cold = is_only_cold && site.is_cold;
      places.push_back({profile.function, site.at, size, detail});
    }
  }
};

struct Rule {
  Cause cause;
  /// Called for each function that runs.
  void (*find)(const Profile&, Tally&);
  /// Of an asset: to lose it is worse by itself. Other assets count as lost only if the kernel got costlier.
  bool is_decisive = false;
};

/// In the order of causes().
std::span<const Rule* const> rules();

} // namespace kb::hazards
