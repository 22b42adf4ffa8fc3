#pragma once

#include "compare/race.hpp"
#include "history/blame.hpp"

namespace kb {

/// How to run a command at any commit.
struct Workload {
  const Repository& repository;
  std::string build; ///< A shell command; empty if nothing needs building.
  Argv command;
};

/// Races the command in a build of `commit` against the command here.
TimeVerdict race_revision(const Workload& workload, const Commit& commit, const RaceOptions& options);

struct TimedBlame {
  Commit good;
  Commit first_slow;
  TimeVerdict verdict;                ///< Of `first_slow` against `good`.
  std::vector<SkippedCommit> skipped; ///< Those just before `first_slow`; any may be the first.
};

/// Bisects along first parents for the first commit at which the command is slower than at `good`, in some
/// work that it is slower in at `bad`. An Error if it is not surely slower at `bad`.
TimedBlame find_slow_commit(const Workload& workload, const Commit& good, const Commit& bad,
                            const RaceOptions& options);

} // namespace kb
