#include "report/screens/history.hpp"

#include "baseline/hazard_changes.hpp"
#include "model/name.hpp"
#include "model/toolkit.hpp"

#include <algorithm>

namespace kb {

namespace {

std::string_view unit_word(const Metric& metric) {
  return metric.unit == Unit::bytes ? " bytes" : "";
}

std::vector<std::string> first_figures(const BaselineRow& row) {
  std::vector<std::string> parts;
  for (const Metric& metric : metrics()) {
    const Amount value = row.figures[metric.id].value;
    if (value > 0 && metric.id != MetricId::spill_bytes) {
      parts.push_back(sprint("{} {}", metric.label, figure_text(metric, *value)));
    }
  }
  return parts;
}

} // namespace

std::string figure_text(const Metric& metric, double amount) {
  return metric.show(amount).append(unit_word(metric));
}

std::string figure_change_text(const Change& change) {
  return change.text().append(unit_word(*change.metric));
}

std::vector<std::string> change_texts(const RowChanges& changes) {
  std::vector<std::string> parts;
  std::ranges::transform(changes.figures, std::back_inserter(parts), figure_change_text);
  std::ranges::transform(changes.hazards.worse, std::back_inserter(parts), change_text);
  std::ranges::transform(changes.hazards.better, std::back_inserter(parts), change_text);
  return parts;
}

std::string TrackEvent::detail(const Labels& labels) const {
  std::vector<std::string> parts = change_texts(event->changes);
  if (event->kind == RowEvent::Kind::renamed) {
    const BaselineRow& was = *earlier();
    const std::string place = was.source == event->row.source ? "" : " in " + was.source;
    parts.insert(parts.begin(), sprint("was {}{}", labels.of(was.name), place));
  } else if (event->kind != RowEvent::Kind::changed) {
    parts = earlier() == nullptr ? first_figures(event->row) : parts;
    parts.emplace(parts.begin(), event->kind_name());
  }
  return join(parts, ", ");
}

std::vector<CommitEvents> events_by_commit(const LockHistory& history) {
  std::vector<CommitEvents> commits(history.commits.size());
  for (const RowTrack& track : history.tracks) {
    for (const RowEvent& event : track.events) {
      commits[event.commit].commit = &history.commits[event.commit];
      commits[event.commit].events.push_back({&track, &event});
    }
  }
  std::erase_if(commits, [](const CommitEvents& each) { return each.events.empty(); });
  std::ranges::reverse(commits);
  for (CommitEvents& each : commits) {
    std::ranges::stable_partition(each.events, [](const TrackEvent& entry) {
      return entry.event->kind == RowEvent::Kind::changed || entry.event->kind == RowEvent::Kind::renamed;
    });
  }
  return commits;
}

std::string history_label(const BaselineRow& row, const Labels& labels) {
  std::vector<std::string> build;
  if (!row.variant.empty() && row.variant != k_any_variant) {
    build.push_back(row.variant);
  }
  if (!row.toolkit.empty()) {
    build.push_back(toolkit_text(row.toolkit));
  }
  return sprint("{}{}{}", labels.with_arch(row.name, row.arch), row.source.empty() ? "" : " in " + row.source,
                build.empty() ? "" : sprint(" ({})", join(build, ", ")));
}

std::string history_summary(const LockHistory& history) {
  return sprint("{}: {} from {} to {}, {}", history.path, count_of(std::ssize(history.commits), "commit"),
                history.commits.front().date, history.commits.back().date,
                count_of(std::ssize(history.tracks), "row"));
}

} // namespace kb
