#include "budget/finding_text.hpp"
#include "report/diagnostics.hpp"
#include "report/digest.hpp"
#include "report/formats.hpp"
#include "sys/text.hpp"

// GitHub's workflow commands. It shows only the first few annotations of a step, so the worst come first.

namespace kb {

namespace {

std::string command_data(std::string_view text) {
  return printable(replace_all(replace_all(replace_all(text, "%", "%25"), "\r", "%0D"), "\n", "%0A"));
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(text), ":", "%3A"), ",", "%2C");
}

std::string annotation(std::string_view level, const Location& place, std::string_view title,
                       std::string_view message) {
  std::string properties = place.file.empty() ? "" : sprint("file={},", command_property(place.file));
  properties += place.file.empty() || place.line == 0 ? "" : sprint("line={},", place.line);
  return sprint("::{} {}title={}::{}\n", level, properties,
                command_property(sprint("kernel-budget: {}", title)), command_data(message));
}

} // namespace

std::string render_github(const View& view) {
  std::string text;
  for (const Finding* finding : worst_first(view.verdict)) {
    std::vector<std::string> lines = finding_details(*finding, view.context);
    const Location place = repository_place(*finding, view.context);
    lines.insert(lines.begin(), message_at(place, *finding, view.context));
    if (const std::string accept = accept_command(*finding, view.context); !accept.empty()) {
      lines.push_back("if this is intended, run: " + accept);
    }
    text +=
        annotation(finding->is_error ? "error" : "warning", place,
                   replace_all(finding->topic().empty() ? finding->kind_name() : finding->topic(), "_", " "),
                   join(lines, "\n"));
  }
  for (const Drift& drift : view.verdict.drifts) {
    const Location place = place_of(*drift.kernel);
    text += annotation("notice", {repository_path(place.file, view.context), place.line}, "drift",
                       drift_message(drift));
  }
  // `check` prints its summary on standard error.
  return view.is_check ? text : text + view.verdict.summary.text() + "\n";
}

std::string render_github_diff(const Diff& diff, const Context& context) {
  std::string text;
  for (const DiffEntry& entry : diff.entries) {
    if (const BaselineRow& row = entry.row(); entry.kind == DiffEntry::Kind::worse) {
      const Location place = entry.place && !repository_path(entry.place->file, context).empty()
                                 ? *entry.place
                                 : Location{row.source};
      text += annotation("error", {repository_path(place.file, context), place.line}, "worse",
                         sprint("{}: {}", kernel_label(row.name, row.arch), entry.detail()));
    }
  }
  for (const std::string& note : diff.notes) {
    text += annotation("notice", {}, "note", note);
  }
  return text + diff.summary() + "\n";
}

} // namespace kb
