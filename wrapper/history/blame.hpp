#pragma once

#include "history/trial.hpp"
#include "history/worsening.hpp"

namespace kb {

struct SkippedCommit {
  Commit commit;
  std::string reason;
};

struct Blame {
  Commit start; ///< The good end of the search.
  Commit first_bad;
  Commit last_good; ///< The commit that `before` is of. Later ones may be as good, if they leave it alone.
  KernelStudy before;
  KernelStudy after;
  std::vector<std::string> reasons;  ///< How `first_bad` is worse than `start`.
  std::vector<Commit> also_possible; ///< Skipped commits just before `first_bad`; any may be the first.
  std::vector<Commit> merges;        ///< Those that brought `first_bad` in, outermost first.
  std::vector<SkippedCommit> skipped;
  std::set<std::string> borrowed; ///< See CommitTrial.
  std::int64_t commits = 0;
  std::int64_t trials = 0;
};

struct BlameSearch {
  Commit good;
  Commit bad;
  Criterion criterion;
  TrialRunner run_trial;
  /// Told of each trial before it starts, with the number of commits that are still in question.
  std::function<void(const Commit&, std::size_t left)> on_trial;
};

/// An Error unless there are commits to search between the two.
void require_ancestor(const Repository& repository, const Commit& good, const Commit& bad);

/// Bisects for the first commit at which the kernel is worse than at `good` in one of the ways that it is at
/// `bad`. Empty if it is no worse at `bad`. An Error if either end cannot be built.
std::optional<Blame> find_blame(const Repository& repository, const Suspect& suspect,
                                const BlameSearch& search);

} // namespace kb
