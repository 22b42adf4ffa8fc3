#pragma once

#include "budget/judge.hpp"
#include "history/code_changes.hpp"

namespace kb {

/// A finding that has outlived its verdict.
struct Objection {
  bool is_error = true;
  std::string cause;  ///< The key of its hazard, the name of its metric, or else its kind.
  std::string kernel; ///< The full name; empty if it is about none.
  std::string arch;
  Location place;
  std::string message;
  std::vector<std::string> notes;
};

/// What the gate would have said of a commit.
struct JudgedCommit {
  /// A commit has the first of these that fits.
  enum class Status : std::uint8_t { red, not_buildable, not_compared, warned, green, unchanged };

  Commit commit;
  bool changes_code = false;         ///< As far as it could be built.
  std::vector<Objection> objections; ///< Errors first.
  std::set<std::string> problems;    ///< Why some of it could not be built.
  std::set<std::string> doubts;      ///< Why some of it could not be compared.

  Status status() const;
};

/// "red", "not_buildable"
std::string_view status_name(JudgedCommit::Status status);

/// Judges the commit as if the baseline had been accepted at its parent. What the gate would say of the
/// parent too, in the same words, is not held against it. A pure function.
JudgedCommit judge_commit(Commit commit, const CodeChange& change, const Budget& budget,
                          JudgeOptions options);

struct Backtest {
  std::vector<JudgedCommit> commits; ///< Oldest first.
  std::set<std::string> caveats;

  std::int64_t count(JudgedCommit::Status status) const;
  std::int64_t changed_code() const;
  /// How many commits each cause made red, the commonest first.
  std::vector<std::pair<std::string, std::int64_t>> red_by_cause() const;
  /// Whether there were commits to judge, and none could be.
  bool tells_nothing() const;
};

} // namespace kb
