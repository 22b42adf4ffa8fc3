#include "budget/finding_text.hpp"
#include "report/digest.hpp"
#include "report/folding.hpp"
#include "report/formats.hpp"
#include "report/next_step.hpp"
#include "report/opening.hpp"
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

/// `last_lines` follow the finding's own.
std::string finding_annotation(const Finding& finding, const std::vector<std::string>& last_lines,
                               const Context& context) {
  std::vector<std::string> lines = finding_details(finding, context);
  const Location place = repository_place(finding, context);
  lines.insert(lines.begin(), message_at(place, finding, context));
  lines.insert(lines.end(), last_lines.begin(), last_lines.end());
  return annotation(finding.is_error ? "error" : "warning", place,
                    replace_all(finding.topic().empty() ? finding.kind_name() : finding.topic(), "_", " "),
                    join(lines, "\n"));
}

std::string finding_annotations(const View& view) {
  std::vector<FindingGroup> groups = fold_findings(worst_first(view.verdict), view.verbose);
  for (FindingGroup& group : groups) {
    for (const NextStep& step : next_steps(group.findings, view.context)) {
      if (step.purpose == NextStep::Purpose::allow) {
        group.messages[0].rest.push_back(step.command.empty() ? step.words
                                                              : sprint("{}: {}", step.words, step.command));
      }
    }
  }
  std::string text;
  for (const FoldedFinding* message : messages_worst_first(groups)) {
    text += finding_annotation(message->shown, message->rest, view.context);
  }
  return text;
}

} // namespace

std::string render_github(const View& view) {
  std::string text = finding_annotations(view);
  for (const Drift& drift : view.verdict.drifts) {
    const Location place = place_of(*drift.kernel);
    text += annotation("notice", {repository_path(place.file, view.context), place.line}, "drift",
                       drift_message(drift, view.verdict.labels));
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
      text +=
          annotation("error", {repository_path(place.file, context), place.line}, "worse",
                     sprint("{}: {}", diff.labels.with_arch(row.name, row.arch), entry.detail(diff.labels)));
    }
  }
  for (const std::string& note : diff.notes) {
    text += annotation("notice", {}, "note", note);
  }
  return text + sentence_lines(opening(diff));
}

} // namespace kb
