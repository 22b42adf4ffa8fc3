#pragma once

#include "compare/time_verdict.hpp"
#include "profile/record.hpp"

namespace kb {

/// One side of a race.
struct Contender {
  std::string title; ///< For messages: "the old command".
  Argv command;
  fs::path directory;            ///< Empty for ours.
  std::function<void()> prepare; ///< If set, it is called before each run.
};

/// Whether the verdict is known. Beside a slower kernel, one that is only suspected gets a few more runs.
bool is_known(const TimeVerdict& verdict);

struct RaceOptions {
  ProfileOptions profile;
  PairOptions pairing;
  double seconds = 120; ///< No further round starts after this, once there is a verdict to give.
  /// Whether more runs would be of no use.
  std::function<bool(const TimeVerdict&)> is_settled = is_known;
  /// Reads a profile with the facts of its code. It is given the old side's first.
  std::function<Measurements(const fs::path&)> read;
  std::function<void(const std::string&)> tell; ///< Hears of the progress.
};

/// Runs the command once, and makes `folder` its profile. An Error if that is not fit to be timed.
Run run_once(const Contender& contender, const fs::path& folder, const RaceOptions& options);

/// Runs the two in turns until the verdict is known or the time is up. An Error if either fails, launches
/// nothing, or does other work from run to run.
TimeVerdict race(const Contender& before, const Contender& after, const RaceOptions& options);

/// The same for two saved profiles.
TimeVerdict compare_profiles(const fs::path& before, const fs::path& after, const RaceOptions& options);

} // namespace kb
