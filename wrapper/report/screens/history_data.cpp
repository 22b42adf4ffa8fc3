#include "report/formats/csv_writer.hpp"
#include "report/screens/history.hpp"
#include "sys/json.hpp"

namespace kb {

namespace {

constexpr int k_history_version = 1;

void write_row_key(JsonWriter& json, const BaselineRow& row) {
  json.key("name").text(row.name).key("source").text_or_null(row.source);
  json.key("arch").text_or_null(row.arch).key("toolkit").text_or_null(row.toolkit);
  json.key("variant").text_or_null(row.variant);
}

void write_row_changes(JsonWriter& json, const RowChanges& changes) {
  json.key("changes").begin_array();
  for (const Change& change : changes.figures) {
    json.begin_object().key("metric").text(change.metric->name);
    json.key("before").number(change.before.value).key("after").number(change.after.value).end_object();
  }
  json.end_array().key("hazards").begin_array();
  for (const auto* list : {&changes.hazards.worse, &changes.hazards.better}) {
    for (const hazards::Change& change : *list) {
      json.begin_object()
          .key("cause")
          .text(change.cause->key)
          .key("worse")
          .boolean(list == &changes.hazards.worse);
      json.key("before").number(change.before).key("after").number(change.after).end_object();
    }
  }
  json.end_array();
}

void write_row_event(JsonWriter& json, const RowEvent& event, const Commit& commit) {
  json.begin_object().key("commit").text(commit.id).key("event").text(event.kind_name());
  json.key("name").text(event.row.name).key("source").text_or_null(event.row.source);
  json.key("figures").begin_object();
  for (const Metric& metric : metrics()) {
    if (const Amount value = event.row.figures[metric.id].value) {
      json.key(metric.name).number(value);
    }
  }
  json.end_object();
  write_row_changes(json, event.changes);
  json.end_object();
}

/// A figure or a hazard's weight, before and after.
struct HistoryCell {
  std::string_view topic;
  Amount before;
  Amount after;
};

std::vector<HistoryCell> cells_of_event(const RowEvent& event) {
  std::vector<HistoryCell> cells;
  if (event.kind == RowEvent::Kind::added || event.kind == RowEvent::Kind::removed) {
    const bool is_added = event.kind == RowEvent::Kind::added;
    for (const Metric& metric : metrics()) {
      if (const Amount value = event.row.figures[metric.id].value;
          value && metric.id != MetricId::spill_bytes) {
        cells.push_back({metric.name, is_added ? Amount() : value, is_added ? value : Amount()});
      }
    }
    return cells;
  }
  for (const Change& change : event.changes.figures) {
    cells.push_back({change.metric->name, change.before.value, change.after.value});
  }
  for (const auto* list : {&event.changes.hazards.worse, &event.changes.hazards.better}) {
    for (const hazards::Change& change : *list) {
      cells.push_back({change.cause->key, change.before, change.after});
    }
  }
  return cells;
}

} // namespace

std::string render_history_json(const HistoryView& view) {
  const LockHistory& history = view.history;
  JsonWriter json;
  json.begin_object().key("history_version").number(k_history_version).key("lock_file").text(history.path);
  json.key("commits").begin_array();
  for (const Commit& commit : history.commits) {
    json.new_line().begin_object().key("id").text(commit.id).key("date").text(commit.date);
    json.key("author").text(commit.author).key("subject").text(commit.subject).end_object();
  }
  json.end_array().key("kernels").begin_array();
  for (const RowTrack& track : history.tracks) {
    write_row_key(json.new_line().begin_object(), track.row());
    json.key("events").begin_array();
    for (const RowEvent& event : track.events) {
      write_row_event(json, event, history.commits[event.commit]);
    }
    json.end_array().end_object();
  }
  json.end_array().key("drifted").begin_array();
  for (const RowTrack* track : most_drifted(history)) {
    write_row_key(json.new_line().begin_object(), track->row());
    write_row_changes(json, track->drift());
    json.end_object();
  }
  json.end_array().key("notes").begin_array();
  for (const std::string& note : history.notes) {
    json.text(note);
  }
  return json.end_array().end_object().take();
}

std::string render_history_csv(const HistoryView& view) {
  CsvWriter csv;
  csv.texts({"commit", "date", "author", "subject", "event", "name", "source", "arch", "toolkit", "variant",
             "metric", "before", "after"})
      .end_row();
  for (const auto& [commit, events] : events_by_commit(view.history)) {
    for (const TrackEvent& entry : events) {
      const BaselineRow& row = entry.event->row;
      std::vector<HistoryCell> cells = cells_of_event(*entry.event);
      if (cells.empty()) {
        cells.emplace_back();
      }
      for (const HistoryCell& cell : cells) {
        csv.texts({commit->id, commit->date, commit->author, commit->subject, entry.event->kind_name()});
        csv.texts({row.name, row.source, row.arch, row.toolkit, row.variant, cell.topic});
        csv.number(cell.before).number(cell.after).end_row();
      }
    }
  }
  return csv.take();
}

} // namespace kb
