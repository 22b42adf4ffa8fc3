#pragma once

#include "model/hazard.hpp"
#include "model/launch.hpp"

#include <span>

// What in a kernel's machine code makes it slow or fast, and what changed between two builds. All of it is
// pure. docs/hazards.md explains the causes and the weighing.

namespace kb::sass {
struct Code;
}

namespace kb::hazards {

/// The version of the rules and the model. Raise it with any change that moves the figures of unchanged
/// code, so that nobody's build fails by upgrading.
constexpr int k_version = 2;

/// A loss is no property of one build: it is what is said of a slowdown that no hazard or asset explains.
enum class Kind : std::uint8_t { hazard, asset, loss };

constexpr std::string_view k_more_work = "more_work";
constexpr std::string_view k_low_occupancy = "low_occupancy";

/// In per cent of a kernel's time. The model cannot be trusted with less.
constexpr int k_least_advised_saving = 10;

/// A row of the one table behind `forbid`, `require`, `allow`, the findings and the summaries.
struct Cause {
  std::string_view key; ///< "bank_conflicts"
  Kind kind;
  std::string_view title; ///< Follows "gained", "has" or "lost": "shared memory bank conflicts".
  std::string_view cure;  ///< One clause, in lower case and with no full stop.
};

/// Hazards, then assets, then losses.
std::span<const Cause> causes();
/// Null if there is none.
const Cause* find_cause(std::string_view key);

/// The time of a kernel and of all that it calls, with the hazards and assets that explain it. Empty if that
/// cannot be told, because some of the code is not understood. Lines change nothing but `locations`.
std::optional<Hazards> analyse(const Kernel& kernel, const sass::Code& code, const KernelLaunch& launch = {});

constexpr std::size_t k_job_digest_length = 4;

/// What a summary for that launch has as its `launch`: a digest of the job, then one of how it is shared out.
std::string digest_of(const KernelLaunch& launch);

/// How much longer the model expects a job to take.
struct Slowdown {
  double ratio = 1;             ///< Under the guess that is named; for an error, the least of all.
  Guess guess = Guess::usual;   ///< For a doubtful one, a guess under which it is no slower.
  bool is_launch_known = false; ///< In full, or in part.
  bool has_other_job = false;   ///< A thread's share of the job has changed, and the ratio allows for that.

  bool operator==(const Slowdown&) const = default;
};

/// One reason why a kernel's time differs between two builds.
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
  std::optional<Slowdown> slowdown; ///< Of the whole kernel. Only the first of a list has it.
  bool is_doubtful = false;

  bool operator==(const Change&) const = default;
};

struct Changes {
  std::vector<Change> worse;    ///< Why it is slower under every guess, the main reason first.
  std::vector<Change> doubtful; ///< Why it is slower under some.
  std::vector<Change> better;   ///< What would be worse if the edit were undone.
};

/// Whether this version of the rules made the summary. If not, its times are unknown.
bool is_current(const HazardSummary& summary);

/// Both are of one architecture. Between two versions of the model, finds only a heavy hazard that has come
/// and a decisive asset that has gone.
Changes compare(const HazardSummary& before, const HazardSummary& after);

/// Under the guess that is kindest to `after`. Both are current.
Slowdown slowdown_between(const HazardSummary& before, const HazardSummary& after);

/// Whether a thread does the same job in about the same time or less, under every guess. Both are current.
bool is_no_slower(const HazardSummary& before, const HazardSummary& after);

struct Weighed {
  const Cause* cause = nullptr;
  int weight = 0;

  bool operator==(const Weighed&) const = default;
};

/// The hazards that are heavy enough to report or to forbid with no baseline, worst first.
std::vector<Weighed> significant(const HazardSummary& summary);

/// Whether a plausible launch is so much faster than the usual one that it may be without that hazard.
bool rests_on_guess(const HazardSummary& summary, const Cause& cause);

/// Whether the kernel has the asset at all, which is what `require` asks.
bool has_asset(const HazardSummary& summary, std::string_view key);

} // namespace kb::hazards
