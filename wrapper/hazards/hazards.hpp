#pragma once

#include "model/hazard.hpp"

#include <span>

// What in a kernel's machine code makes it slow or fast, and what changed between two builds. This is the
// folder's only public header, and all of it is pure. docs/hazards.md explains the causes and the weighing.

namespace kb::sass {
struct Code;
}

namespace kb::hazards {

/// The version of the rules and the cost model. Raise it with any change that moves the weights of unchanged
/// code, so that nobody's build fails by upgrading.
constexpr int k_version = 1;

enum class Kind : std::uint8_t { hazard, asset };

/// A row of the one table behind `forbid`, `require`, `allow`, the findings and the summaries.
struct Cause {
  std::string_view key; ///< "bank_conflicts"
  Kind kind;
  std::string_view title; ///< Follows "gained", "has" or "lost": "shared memory bank conflicts".
  std::string_view cure;  ///< One clause, in lower case and with no full stop.
};

/// Hazards, then assets.
std::span<const Cause> causes();
/// Null if there is none.
const Cause* find_cause(std::string_view key);

/// The hazards and assets of a kernel and of all that it calls, weighed for its architecture. Empty if that
/// cannot be told, because some of the code is not understood. Lines change nothing but `locations`.
std::optional<Hazards> analyse(const sass::Code& code);

/// A cause whose weight differs enough between two builds to matter.
struct Change {
  enum class How : std::uint8_t {
    gained,  ///< A new hazard, or in an improvement a new asset.
    heavier, ///< A hazard that was already there.
    lighter, ///< A hazard that is still there.
    lost,    ///< An asset, or in an improvement a hazard.
  };

  const Cause* cause = nullptr;
  How how = How::gained;
  int before = 0; ///< The weights; zero where it is absent.
  int after = 0;

  bool operator==(const Change&) const = default;
};

struct Changes {
  std::vector<Change> worse;  ///< New or clearly heavier hazards and lost assets, worst first.
  std::vector<Change> better; ///< What would be worse if the edit were undone.
};

/// Whether this version of the rules made the summary. If not, treat the kernel's hazards as unknown.
bool is_current(const HazardSummary& summary);

/// Both are of one architecture, which their weights already allow for. Finds nothing unless both are
/// current.
Changes compare(const HazardSummary& before, const HazardSummary& after);

struct Weighed {
  const Cause* cause = nullptr;
  int weight = 0;

  bool operator==(const Weighed&) const = default;
};

/// The hazards that are heavy enough to report or to forbid with no baseline, worst first.
std::vector<Weighed> significant(const HazardSummary& summary);

/// Whether the kernel has the asset at all, which is what `require` asks.
bool has_asset(const HazardSummary& summary, std::string_view key);

} // namespace kb::hazards
