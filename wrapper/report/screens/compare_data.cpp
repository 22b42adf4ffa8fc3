#include "report/digest.hpp"
#include "report/formats/junit_document.hpp"
#include "report/screens/compare.hpp"
#include "store/measurements_json.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

void write_timed_side(JsonWriter& json, const std::string& name, const WorkItem& item) {
  if (item.count == 0) {
    json.null();
    return;
  }
  json.begin_object().key("name").text_or_null(name);
  json.key("nanoseconds").number(std::round(item.time.nanoseconds));
  json.key("count").number(item.count).end_object();
}

void write_timed_row(JsonWriter& json, const TimedRow& row, const CompareView& view) {
  json.begin_object().key("label").text(row.pair.label);
  json.key("transfer").boolean(row.pair.is_transfer);
  json.key("verdict").text(speed_name(row.speed));
  json.key("slight").boolean(row.is_slight);
  json.key("threshold").number(row.pair.threshold);
  write_timed_side(json.key("old"), row.pair.old_name, row.before);
  write_timed_side(json.key("new"), row.pair.new_name, row.after);
  write_ratio(json, row.ratio);
  json.key("reasons").begin_array();
  for (const auto& [place, text] : row.reasons) {
    json.begin_object().key("text").text(text).key("file").text_or_null(place.file);
    json.key("line").number(place.line > 0 ? Amount(place.line) : Amount()).end_object();
  }
  json.end_array();
  json.key("fails_gate").boolean(row.pair.fails_gate);
  json.key("accept").text_or_null(accept_command(row, view)).end_object();
}

} // namespace

void write_ratio(JsonWriter& json, const std::optional<TimeRatio>& ratio) {
  for (const auto& [key, field] : {std::pair("ratio", &TimeRatio::value), std::pair("low", &TimeRatio::low),
                                   std::pair("high", &TimeRatio::high)}) {
    json.key(key).number(ratio ? Amount(std::round((*ratio).*field * 1e4) / 1e4) : Amount());
  }
}

std::string render_compare_json(const CompareView& view) {
  const TimeVerdict& verdict = view.verdict;
  JsonWriter json;
  json.begin_object().key("schema").number(k_schema);
  json.key("verdict").text(speed_name(verdict.speed));
  json.key("runs").number(verdict.runs);
  json.key("gpu").text_or_null(verdict.gpu);
  write_timed_row(json.key("whole"), verdict.whole, view);
  json.key("work").begin_array();
  for (const TimedRow& row : verdict.rows) {
    write_timed_row(json.new_line(), row, view);
  }
  json.end_array().key("notes").begin_array();
  for (const std::string& note : verdict.notes) {
    json.text(note);
  }
  return json.end_array().end_object().take();
}

std::string render_compare_junit(const CompareView& view) {
  JunitDocument document;
  for (const TimedRow* row : listed_rows({.verdict = view.verdict, .verbose = true})) {
    const auto cells = compare_cells(*row);
    const std::string message =
        sprint("{}: {} -> {}{}", cells[0], cells[1], cells[2], row->ratio ? sprint(" ({})", cells[4]) : "");
    std::string text = markup_text(message);
    for (const std::string& line : reason_lines(*row)) {
      text += sprint("\n{}", markup_text(line));
    }
    text += row->is_cleared() ? sprint("\n{}", markup_text(accept_command(*row, view))) : "";
    std::string body = sprint("<system-out>{}</system-out>", text);
    if (row->speed <= Speed::unknown && !row->is_slight) {
      body = document.fault(row->speed == Speed::slower, "time", message, text);
    }
    document.add("kernel-budget compare", row->pair.label, "", body);
  }
  return document.text(compare_summary(view.verdict));
}

} // namespace kb
