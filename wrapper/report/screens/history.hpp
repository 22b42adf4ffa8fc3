#pragma once

#include "history/lock_history.hpp"
#include "report/terminal_text.hpp"

namespace kb {

/// What `history` shows.
struct HistoryView {
  const LockHistory& history;
  const Labels& labels;     ///< Of every name that any row has had.
  bool is_narrowed = false; ///< To some kernels, so each of their events is wanted.
  bool verbose = false;
  Terminal terminal;
};

/// An event, and the track that it is in.
struct TrackEvent {
  const RowTrack* track = nullptr;
  const RowEvent* event = nullptr;

  /// The row before it; null for the track's first event.
  const BaselineRow* earlier() const { return event == track->events.data() ? nullptr : &(event - 1)->row; }
  /// "was old::name in a.cu, registers 40 -> 48", or the figures of a new row.
  std::string detail(const Labels& labels) const;
};

struct CommitEvents {
  const Commit* commit = nullptr;
  std::vector<TrackEvent> events; ///< Changes and renames first.
};

/// "48", "24 bytes"
std::string figure_text(const Metric& metric, double amount);
/// "registers 40 -> 48", "stack 0 -> 24 bytes"
std::string figure_change_text(const Change& change);
/// Those texts, and ones such as "gained double-precision arithmetic".
std::vector<std::string> change_texts(const RowChanges& changes);

/// The commits that have any events, newest first.
std::vector<CommitEvents> events_by_commit(const LockHistory& history);
/// "blur [sm_80] in src/blur.cu (Release, CUDA 13.0)"
std::string history_label(const BaselineRow& row, const Labels& labels);
/// "kernel-budget.lock: 12 commits from 2025-01-02 to 2025-03-14, 40 rows"
std::string history_summary(const LockHistory& history);

std::string render_history_table(const HistoryView& view);
std::string render_history_json(const HistoryView& view);
std::string render_history_csv(const HistoryView& view);
std::string render_history_html(const HistoryView& view);

} // namespace kb
