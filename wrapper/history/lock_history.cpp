#include "history/lock_history.hpp"

#include "baseline/scopes.hpp"
#include "history/lock_version.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

/// Growth is counted in shares of the old figure, but of at least this, so that zero has shares too.
constexpr double k_least_drift_base = 16;
/// A new hazard ranks as this share.
constexpr double k_hazard_drift = 0.5;

RowChanges changes_of_row(const BaselineRow& before, const BaselineRow& after) {
  RowChanges changes{.hazards = hazard_changes(before, after)};
  for (const Metric& metric : metrics()) {
    const Reading& old_figure = before.figures[metric.id];
    const Reading& new_figure = after.figures[metric.id];
    const bool is_stored = metric.id != MetricId::spill_bytes;
    if (is_stored && old_figure.value && new_figure.value && old_figure.value != new_figure.value) {
      changes.figures.push_back({&metric, old_figure, new_figure});
    }
  }
  return changes;
}

double drift_score(const RowChanges& drift) {
  double score = k_hazard_drift * static_cast<double>(drift.hazards.worse.size());
  for (const Change& change : drift.figures) {
    const double growth = *change.after.value - *change.before.value;
    score += std::max(growth, 0.0) / std::max(*change.before.value, k_least_drift_base);
  }
  return score;
}

/// Turns the rows that each commit took out and put in into tracks.
class Tracker {
public:
  explicit Tracker(std::vector<RowTrack>& tracks) : m_tracks(tracks) {}

  /// Both are sorted.
  void record(std::size_t commit, Baseline old_rows, Baseline new_rows) {
    m_commit = commit;
    std::erase_if(old_rows, [&](const BaselineRow& row) {
      return std::ranges::binary_search(new_rows, row, row_less) || !m_places.contains(row);
    });
    Baseline appeared;
    for (BaselineRow& row : new_rows) {
      const auto place = m_places.find(row);
      if (place == m_places.end() || m_tracks[place->second].is_removed()) {
        appeared.push_back(std::move(row));
      } else {
        change(m_tracks[place->second], std::move(row));
      }
    }
    follow_renames(old_rows, appeared);
    for (const BaselineRow& row : appeared) {
      add(row);
    }
    for (const BaselineRow& row : old_rows) {
      if (const auto place = m_places.find(row); place != m_places.end()) {
        m_tracks[place->second].events.push_back({RowEvent::Kind::removed, m_commit, row});
      }
    }
  }

private:
  void change(RowTrack& track, BaselineRow row) const {
    RowChanges changes = changes_of_row(track.row(), row);
    if (changes.empty()) {
      track.events.back().row = std::move(row); // It knows more now, such as its hazards.
    } else {
      track.events.push_back({RowEvent::Kind::changed, m_commit, std::move(row), std::move(changes)});
    }
  }

  /// A row that comes back continues its track.
  void add(const BaselineRow& row) {
    const auto [place, is_new] = m_places.try_emplace(row, m_tracks.size());
    RowTrack& track = is_new ? m_tracks.emplace_back() : m_tracks[place->second];
    if (is_new || track.is_removed()) {
      track.events.push_back(
          {RowEvent::Kind::added, m_commit, row, is_new ? RowChanges() : changes_of_row(track.row(), row)});
    }
  }

  /// The first successor of a row takes over its track, and any other starts its own.
  void follow_renames(const Baseline& vanished, const Baseline& appeared) {
    if (vanished.empty() || appeared.empty()) {
      return;
    }
    const BuildMatch build = match_build(vanished, appeared, {BaselinePolicy()});
    for (const ScopeMatch& scope : build.scopes) {
      for (std::size_t i = 0; i < scope.present.size(); ++i) {
        const Match& match = scope.matches[i];
        const BaselineRow& row = *scope.present[i];
        if (!match.continues() || match.rival != nullptr || scope_of(*match.row) != scope.scope) {
          continue;
        }
        if (const auto place = m_places.extract(*match.row)) {
          m_places[row] = place.mapped();
          m_tracks[place.mapped()].events.push_back(
              {RowEvent::Kind::renamed, m_commit, row, changes_of_row(*match.row, row)});
        }
      }
    }
  }

  std::vector<RowTrack>& m_tracks;
  std::map<BaselineRow, std::size_t, decltype(&row_less)> m_places{row_less};
  std::size_t m_commit = 0;
};

} // namespace

std::string_view RowEvent::kind_name() const {
  constexpr std::string_view k_names[] = {"added", "changed", "renamed", "removed"};
  return k_names[static_cast<std::size_t>(kind)];
}

RowChanges RowTrack::drift() const {
  RowChanges changes = changes_of_row(events.front().row, row());
  // The first rows may be from before hazards were recorded, or from older rules.
  const auto knows_hazards = [](const RowEvent& event) {
    return !known_summaries(event.row.hazards).empty();
  };
  if (const auto first = std::ranges::find_if(events, knows_hazards); first != events.end()) {
    changes.hazards = hazard_changes(first->row, row());
  }
  return changes;
}

LockHistory read_lock_history(const Repository& repository, const Commit& tip, const fs::path& lock) {
  repository.require_whole_history();
  LockHistory history{.path = repository.path_of(lock)};
  Tracker tracker(history.tracks);
  LockVersion last_read;
  const auto visit = [&](const Commit& commit, const FileLines& lines) {
    history.commits.push_back(commit);
    try {
      LockVersion version(lines);
      tracker.record(history.commits.size() - 1, last_read.rows_not_in(version),
                     version.rows_not_in(last_read));
      last_read = std::move(version);
    } catch (const Error& error) {
      history.notes.push_back(sprint("the lock file of {} is left out: {}", commit.short_id(), error.what()));
    }
  };
  if (!history.path.empty()) {
    for_each_version(repository, tip.id, history.path, visit);
  }
  if (history.commits.empty()) {
    throw Error("{} has no history in git; commit it, or name another project's budget with --budget",
                display_path(lock));
  }
  return history;
}

std::vector<const RowTrack*> most_drifted(const LockHistory& history) {
  std::multimap<double, const RowTrack*, std::greater<>> ranked;
  for (const RowTrack& track : history.tracks) {
    if (const double score = drift_score(track.drift()); score > 0 && !track.is_removed()) {
      ranked.emplace(score, &track);
    }
  }
  std::vector<const RowTrack*> tracks;
  tracks.reserve(ranked.size());
  for (const auto& [score, track] : ranked) {
    tracks.push_back(track);
  }
  return tracks;
}

} // namespace kb
