#include "baseline/hazard_changes.hpp"
#include "report/digest.hpp"
#include "report/formats/page_files.hpp"
#include "report/html_document.hpp"
#include "report/screens/history.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

constexpr std::size_t k_most_charted_rows = 20;
constexpr std::size_t k_most_listed_events = 50;

/// The plot's box within the 480 by 150 units of a chart.
constexpr double k_plot_left = 84;
constexpr double k_plot_right = 470;
constexpr double k_plot_top = 12;
constexpr double k_plot_bottom = 124;

/// The id of an event's line in the list beside its track's charts.
std::string step_id(const LockHistory& history, const RowTrack& track, const RowEvent& event) {
  return sprint("step-{}-{}", &track - history.tracks.data(), &event - track.events.data());
}

/// A link to all that the commit changed, with its date and author.
std::string commit_link(const Commit& commit) {
  return sprint(R"(<a href="#commit-{}">{}</a> <small>{}, {}</small>)", markup_text(commit.id),
                markup_text(commit.label()), markup_text(commit.date), markup_text(commit.author));
}

std::string chart_axes(const LockHistory& history, const Metric& metric, double highest) {
  const auto label = [](double x, double y, std::string_view anchor, std::string_view text) {
    return sprint(R"(<text x="{}" y="{}" text-anchor="{}">{}</text>)", x, y, anchor, markup_text(text));
  };
  return sprint(R"(<path class="axis" d="M{} {}V{}H{}"/>)", k_plot_left, k_plot_top, k_plot_bottom,
                k_plot_right) +
         label(k_plot_left - 6, k_plot_top + 4, "end", figure_text(metric, highest)) +
         label(k_plot_left - 6, k_plot_bottom + 4, "end", "0") +
         label(k_plot_left, k_plot_bottom + 18, "start", history.commits.front().date) +
         label(k_plot_right, k_plot_bottom + 18, "end", history.commits.back().date);
}

/// A line of steps over the lock file's commits, with a dot that leads to each commit. It starts from zero.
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
    // The keyboard has the list beside the chart, so it need not stop at each dot too.
    dots += sprint(R"(<a href="#{}" tabindex="-1"><circle cx="{:.1f}" cy="{:.1f}" r="4">)"
                   "<title>{} {} at {}</title></circle></a>",
                   step_id(history, track, event), x, y, metric.label, figure_text(metric, *value),
                   markup_text(history.commits[event.commit].label()));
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

/// ", in COMMIT", for the commit that moved the figure furthest in the direction of its drift.
std::string origin_of_drift(const LockHistory& history, const RowTrack& track, const Change& drift) {
  const auto size_of = [&](const Change& change) {
    return (change.after.value.value_or(0) - change.before.value.value_or(0)) * (drift.is_growth() ? 1 : -1);
  };
  std::string origin;
  double largest = 0;
  for (const RowEvent& event : track.events) {
    for (const Change& step : event.changes.figures) {
      if (step.metric != drift.metric || size_of(step) <= largest) {
        continue;
      }
      largest = size_of(step);
      const bool is_all = step.before == drift.before && step.after == drift.after;
      const std::string part = sprint("; the largest step is {}", markup_text(figure_change_text(step)));
      origin = sprint("{}, in {}", is_all ? "" : part, commit_link(history.commits[event.commit]));
    }
  }
  return origin;
}

/// The same for the last commit that changed the hazard or asset in that way. `way` is `worse` or `better`.
std::string origin_of_drift(const LockHistory& history, const RowTrack& track, const hazards::Change& drift,
                            std::vector<hazards::Change> hazards::Changes::*way) {
  std::string origin;
  for (const RowEvent& event : track.events) {
    for (const hazards::Change& step : event.changes.hazards.*way) {
      if (step.cause == drift.cause && (origin.empty() || step.how == drift.how)) {
        origin = sprint(", in {}", commit_link(history.commits[event.commit]));
      }
    }
  }
  return origin;
}

std::string drift_list(const LockHistory& history, const RowTrack& track) {
  const RowChanges drift = track.drift();
  std::string items;
  const auto add = [&](std::string_view text, std::string_view origin) {
    items += sprint("<li><strong>{}</strong>{}</li>\n", markup_text(text),
                    origin.empty() ? "; no single commit did enough to be named" : origin);
  };
  for (const Change& change : drift.figures) {
    add(figure_change_text(change), origin_of_drift(history, track, change));
  }
  for (const auto way : {&hazards::Changes::worse, &hazards::Changes::better}) {
    for (const hazards::Change& change : drift.hazards.*way) {
      add(change_text(change), origin_of_drift(history, track, change, way));
    }
  }
  return sprint("<ul class=\"drift\">\n{}</ul>\n", items.empty() ? "<li>As in its first row.</li>\n" : items);
}

/// Newest first.
std::string step_list(const HistoryView& view, const RowTrack& track) {
  std::string items;
  for (auto event = track.events.rbegin(); event != track.events.rend(); ++event) {
    items += sprint("<li id=\"{}\">{}<span class=\"detail\">{}</span></li>\n",
                    step_id(view.history, track, *event), commit_link(view.history.commits[event->commit]),
                    markup_text(TrackEvent{&track, &*event}.detail(view.labels)));
  }
  return sprint("<ol class=\"steps\">\n{}</ol>", items);
}

std::string track_card(const HistoryView& view, const RowTrack& track) {
  std::string charts;
  for (const Metric& metric : metrics()) {
    charts += is_worth_a_chart(track, metric) ? chart_of(view.history, track, metric) : "";
  }
  return sprint("<section class=\"card\">\n<h3 class=\"name\">{}</h3>\n{}"
                "<div class=\"track\"><div class=\"charts\">\n{}</div>{}</div>\n</section>\n",
                markup_text(history_label(track.row(), view.labels)), drift_list(view.history, track), charts,
                step_list(view, track));
}

std::string charts_section(const HistoryView& view) {
  const std::vector<const RowTrack*> tracks = charted_tracks(view);
  const std::size_t shown = view.verbose ? tracks.size() : std::min(tracks.size(), k_most_charted_rows);
  std::string html =
      tracks.empty() ? "<p>No figure has changed.</p>\n" : "<h2>Kernels, most drifted first</h2>\n";
  for (const RowTrack* track : std::span(tracks).first(shown)) {
    html += track_card(view, *track);
  }
  if (shown < tracks.size()) {
    html += sprint("<p>And {} more; --verbose draws all.</p>\n", tracks.size() - shown);
  }
  return html;
}

std::string commit_card(const HistoryView& view, const CommitEvents& each) {
  const auto& [commit, events] = each;
  const std::size_t shown = view.verbose ? events.size() : std::min(events.size(), k_most_listed_events);
  std::string items;
  for (const TrackEvent& entry : std::span(events).first(shown)) {
    items += sprint("<li><code>{}</code><span>{}</span></li>\n",
                    markup_text(history_label(entry.event->row, view.labels)),
                    markup_text(entry.detail(view.labels)));
  }
  if (shown < events.size()) {
    items += sprint("<li>And {} more; --verbose lists all.</li>\n", events.size() - shown);
  }
  return sprint("<section class=\"card\" id=\"commit-{}\">\n<h3>{} <small>{}, {}</small></h3>\n"
                "<ul class=\"events\">\n{}</ul>\n</section>\n",
                markup_text(commit->id), markup_text(commit->label()), markup_text(commit->date),
                markup_text(commit->author), items);
}

} // namespace

std::string render_history_html(const HistoryView& view) {
  std::string body = note_paragraphs(view.history.notes) + charts_section(view);
  body += "<h2>Commits, newest first</h2>\n";
  for (const CommitEvents& each : events_by_commit(view.history)) {
    body += commit_card(view, each);
  }
  return render_document({.command = "history",
                          .heading = "History",
                          .summary = history_summary(view.history),
                          .style = k_history_css,
                          .body = sprint("<main>\n{}</main>\n", body)});
}

} // namespace kb
