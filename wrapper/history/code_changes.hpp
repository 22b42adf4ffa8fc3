#pragma once

#include "history/repository.hpp"
#include "inputs/inputs.hpp"

#include <set>

// The kernels before and after each commit of a range, for `backtest`.

namespace kb {

struct CommitRange {
  Commit start;                     ///< The parent of the first.
  std::vector<CommitFiles> commits; ///< Along first parents, oldest first; never none.

  /// Counts `start` as 0, and the commits from 1.
  const Commit& at(std::size_t place) const { return place == 0 ? start : commits[place - 1].commit; }
};

/// Reads "A..B", where either end may be left out for HEAD. An Error if that is no range, or an empty one.
CommitRange commit_range(const Repository& repository, const std::string& revisions);

/// What a commit did to the sources that it may have affected. Both sides are normalised.
struct CodeChange {
  Measurements before;
  Measurements after;
  std::set<std::string> problems; ///< Why some sources are on neither side.
};

struct CodeSurvey {
  const Repository& repository;
  const CommitRange& range;
  Roots roots; ///< Of the user's checkout.
  /// Whether the user wants the kernels of that source for that architecture.
  std::function<bool(const std::string& source, const std::string& arch)> picks;
  /// Told of each slow step before it starts. Calls never overlap.
  std::function<void(const std::string&)> announce;
  /// Called once with each index of `range.commits`, in any order and from several threads.
  std::function<void(std::size_t, const CodeChange&)> visit;
};

/// Repeats the recorded compiles of `build`, once for each version of a source's inputs that a commit starts
/// from or makes. Returns what it could not see. An Error if it can repeat none.
std::set<std::string> survey_by_replay(const CodeSurvey& survey, const Inputs& build);

/// Runs a shell command at each commit in turn, in one tree, and reads `build` at its place there. Returns
/// what it could not see.
std::set<std::string> survey_by_build(const CodeSurvey& survey, const std::string& command,
                                      const fs::path& build);

/// The caveat for code that a survey does not cover.
std::string left_out_text(const std::string& source, std::string_view reason);

} // namespace kb
