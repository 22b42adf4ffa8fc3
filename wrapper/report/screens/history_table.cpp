#include "report/page.hpp"
#include "report/screens/history.hpp"

namespace kb {

namespace {

constexpr std::size_t k_most_history_commits = 20;
constexpr std::size_t k_most_history_lines = 10;

/// Calls `write` for the first `most` of `all`, and counts the rest.
template <class T, class Write>
void write_first(Page& page, const std::vector<T>& all, std::size_t most, std::string_view noun,
                 const Write& write) {
  for (const T& each : std::span(all).first(std::min(all.size(), most))) {
    write(each);
  }
  if (all.size() > most) {
    page.line(
        sprint("  and {}; --verbose lists all", count_of(static_cast<std::int64_t>(all.size() - most), noun)),
        Page::Ink::faint);
  }
}

} // namespace

std::string render_history_table(const HistoryView& view) {
  const bool lists_all = view.verbose || view.is_narrowed;
  const std::size_t most_lines = lists_all ? SIZE_MAX : k_most_history_lines;
  Page page(view.terminal);
  page.line(history_summary(view.history));
  for (const std::string& note : view.history.notes) {
    page.hanging("note: ", note);
  }
  page.heading("Drifted most");
  const std::vector<const RowTrack*> drifted = most_drifted(view.history);
  if (drifted.empty()) {
    page.paragraph("No kernel is worse than in its first row.");
  }
  write_first(page, drifted, most_lines, "more row", [&](const RowTrack* track) {
    page.line(sprint("  {}: {}", history_label(track->row(), view.labels),
                     join(change_texts(track->drift()), ", ")));
  });
  const auto write_commit = [&](const CommitEvents& each) {
    page.heading(sprint("{} {} ({})", each.commit->date, each.commit->label(), each.commit->author));
    write_first(page, each.events, most_lines, "more row", [&](const TrackEvent& entry) {
      page.line(sprint("  {}: {}", history_label(entry.event->row, view.labels), entry.detail(view.labels)));
    });
  };
  write_first(page, events_by_commit(view.history), lists_all ? SIZE_MAX : k_most_history_commits,
              "earlier commit", write_commit);
  return page.take();
}

} // namespace kb
