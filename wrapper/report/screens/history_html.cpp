#include "report/digest.hpp"
#include "report/screens/history.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

constexpr std::size_t k_most_charted_rows = 20;
constexpr std::size_t k_most_listed_events = 50;

/// The plot's box within the 480 by 150 units of a chart.
constexpr double k_plot_left = 48;
constexpr double k_plot_right = 470;
constexpr double k_plot_top = 12;
constexpr double k_plot_bottom = 124;

constexpr std::string_view k_history_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>kernel-budget history</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem; }
h3, td { overflow-wrap: anywhere; }
h3 { font-size: 1rem; margin: 1.5rem 0 0; }
figure { display: inline-block; width: 30rem; max-width: 100%; margin: 0 1rem 0.5rem 0; }
svg text { font-size: 11px; fill: currentColor; }
.axis { fill: none; stroke: #8888; }
.steps { fill: none; stroke: #3b82f6; stroke-width: 2; }
circle { fill: #3b82f6; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; padding: 0.25rem 0.75rem 0.25rem 0; border-top: 1px solid #8884; }
th { padding-top: 1rem; }
</style>
<h1>kernel-budget history</h1>
)";

std::string chart_axes(const LockHistory& history, const Metric& metric, double highest) {
  const auto label = [](double x, double y, std::string_view anchor, std::string_view text) {
    return sprint(R"(<text x="{}" y="{}" text-anchor="{}">{}</text>)", x, y, anchor, markup_text(text));
  };
  return sprint(R"(<path class="axis" d="M{} {}V{}H{}"/>)", k_plot_left, k_plot_top, k_plot_bottom,
                k_plot_right) +
         label(k_plot_left - 6, k_plot_top + 4, "end", metric.show(highest)) +
         label(k_plot_left - 6, k_plot_bottom + 4, "end", "0") +
         label(k_plot_left, k_plot_bottom + 18, "start", history.commits.front().date) +
         label(k_plot_right, k_plot_bottom + 18, "end", history.commits.back().date);
}

/// A line of steps over the lock file's commits, with a dot that names each commit. It starts from zero.
std::string chart_of(const LockHistory& history, const RowTrack& track, const Metric& metric) {
  double highest = 1;
  for (const RowEvent& event : track.events) {
    highest = std::max(highest, event.row.figures[metric.id].value.value_or(0));
  }
  const double step = (k_plot_right - k_plot_left) / static_cast<double>(history.commits.size());
  std::string path;
  std::string dots;
  bool is_drawing = false;
  for (const RowEvent& event : track.events) {
    const Amount value = event.row.figures[metric.id].value;
    const double x = k_plot_left + step * static_cast<double>(event.commit);
    path += is_drawing ? sprint("H{:.1f}", x) : "";
    if (!value || event.kind == RowEvent::Kind::removed) {
      is_drawing = false;
      continue;
    }
    const double y = k_plot_bottom - (k_plot_bottom - k_plot_top) * *value / highest;
    path += is_drawing ? sprint("V{:.1f}", y) : sprint("M{:.1f} {:.1f}", x, y);
    is_drawing = true;
    dots += sprint(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{} at {}</title></circle>)", x, y,
                   metric.show(*value), markup_text(history.commits[event.commit].label()));
  }
  path += is_drawing ? sprint("H{}", k_plot_right) : "";
  return sprint(
      R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 480 150" role="img" aria-label="{0}">)"
      R"({1}<path class="steps" d="{2}"/>{3}</svg></figure>)"
      "\n",
      metric.label, chart_axes(history, metric, highest), path, dots);
}

bool is_worth_a_chart(const RowTrack& track, const Metric& metric) {
  const auto changes_it = [&](const RowEvent& event) {
    return std::ranges::count(event.changes.figures, &metric, &Change::metric) > 0;
  };
  return metric.id == MetricId::registers || std::ranges::any_of(track.events, changes_it);
}

/// Those that drifted, then any others that changed or were asked for.
std::vector<const RowTrack*> charted_tracks(const HistoryView& view) {
  std::vector<const RowTrack*> tracks = most_drifted(view.history);
  const std::set<const RowTrack*> drifted(tracks.begin(), tracks.end());
  for (const RowTrack& track : view.history.tracks) {
    if (!drifted.contains(&track) && (view.is_narrowed || track.events.size() > 1)) {
      tracks.push_back(&track);
    }
  }
  return tracks;
}

std::string charts_section(const HistoryView& view) {
  const std::vector<const RowTrack*> tracks = charted_tracks(view);
  const std::size_t shown = view.verbose ? tracks.size() : std::min(tracks.size(), k_most_charted_rows);
  std::string html =
      tracks.empty() ? "<p>No figure has changed.</p>\n" : "<h2>Kernels, most drifted first</h2>\n";
  for (const RowTrack* track : std::span(tracks).first(shown)) {
    html += sprint("<h3>{}</h3>\n<p>{}</p>\n", markup_text(history_label(track->row(), view.labels)),
                   markup_text(join(track->drift().texts(), ", ")));
    for (const Metric& metric : metrics()) {
      html += is_worth_a_chart(*track, metric) ? chart_of(view.history, *track, metric) : "";
    }
  }
  if (shown < tracks.size()) {
    html += sprint("<p>And {} more; --verbose draws all.</p>\n", tracks.size() - shown);
  }
  return html;
}

std::string commits_section(const HistoryView& view) {
  std::string html = "<h2>Commits, newest first</h2>\n<table>\n";
  for (const auto& [commit, events] : events_by_commit(view.history)) {
    html += sprint("<tr><th colspan=\"2\">{}</th></tr>\n",
                   markup_text(sprint("{} {} ({})", commit->date, commit->label(), commit->author)));
    const std::size_t shown = view.verbose ? events.size() : std::min(events.size(), k_most_listed_events);
    for (const TrackEvent& entry : std::span(events).first(shown)) {
      html += sprint("<tr><td>{}</td><td>{}</td></tr>\n",
                     markup_text(history_label(entry.event->row, view.labels)),
                     markup_text(entry.detail(view.labels)));
    }
    if (shown < events.size()) {
      html += sprint("<tr><td colspan=\"2\">And {} more; --verbose lists all.</td></tr>\n",
                     events.size() - shown);
    }
  }
  return html + "</table>\n";
}

} // namespace

std::string render_history_html(const HistoryView& view) {
  std::string html = sprint("{}<p>{}</p>\n", k_history_head, markup_text(history_summary(view.history)));
  for (const std::string& note : view.history.notes) {
    html += sprint("<p>Note: {}.</p>\n", markup_text(note));
  }
  return sprint("{}{}{}</html>\n", html, charts_section(view), commits_section(view));
}

} // namespace kb
