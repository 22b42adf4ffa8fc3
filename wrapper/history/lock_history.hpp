#pragma once

#include "baseline/growth.hpp"
#include "hazards/hazards.hpp"
#include "history/repository.hpp"

namespace kb {

/// How two states of a row differ.
struct RowChanges {
  std::vector<Change> figures;
  hazards::Changes hazards;

  bool empty() const { return figures.empty() && hazards.worse.empty() && hazards.better.empty(); }
};

/// What one commit did to one row.
struct RowEvent {
  enum class Kind : std::uint8_t { added, changed, renamed, removed };

  Kind kind = Kind::added;
  std::size_t commit = 0; ///< In LockHistory::commits.
  BaselineRow row;        ///< As the commit left it, or as it was when it was removed.
  RowChanges changes;

  std::string_view kind_name() const;
};

/// One kernel in one build, through its renames and moves.
struct RowTrack {
  std::vector<RowEvent> events; ///< Oldest first; never empty.

  const BaselineRow& row() const { return events.back().row; }
  bool is_removed() const { return events.back().kind == RowEvent::Kind::removed; }
  /// From its first state to its last.
  RowChanges drift() const;
};

struct LockHistory {
  std::string path;
  std::vector<Commit> commits; ///< Those that touched the file, oldest first.
  std::vector<RowTrack> tracks;
  std::vector<std::string> notes; ///< On the versions that could not be read.
};

/// The history of the lock file along the first parents of `tip`. An Error if git has none, or only a part.
LockHistory read_lock_history(const Repository& repository, const Commit& tip, const fs::path& lock);

/// The rows that are still there and have ended up worse in something, the largest growth first.
std::vector<const RowTrack*> most_drifted(const LockHistory& history);

} // namespace kb
