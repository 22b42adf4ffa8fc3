#include "budget/finding_text.hpp"
#include "model/run.hpp"
#include "report/digest.hpp"
#include "report/folding.hpp"
#include "report/formats.hpp"
#include "report/formats/markdown_text.hpp"
#include "report/next_step.hpp"
#include "report/opening.hpp"
#include "report/screens/profile.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// GitHub refuses a comment of more than 65,536 characters. The rest is left for whoever posts it.
constexpr std::size_t k_comment_bytes = 60000;
constexpr std::size_t k_open_rows = 10;
constexpr std::size_t k_most_lines = 5;

struct MarkdownTable {
  std::string_view noun; ///< What a row is.
  std::string head;
  std::size_t size = 0;
  std::function<std::vector<std::string>(std::size_t)> cells;
};

/// The first rows, then the rest folded, for as long as `page` stays under `most` bytes.
void add_table(std::string& page, const MarkdownTable& table, std::size_t most) {
  std::string parts[2];
  std::size_t shown = 0;
  for (; shown < table.size; ++shown) {
    const std::string row = sprint("| {} |\n", join(table.cells(shown), " | "));
    if (page.size() + parts[0].size() + parts[1].size() + row.size() + 2 * table.head.size() + 200 > most) {
      break;
    }
    parts[shown < k_open_rows ? 0 : 1] += row;
  }
  if (!parts[0].empty()) {
    page += sprint("\n{}{}", table.head, parts[0]);
  }
  if (!parts[1].empty()) {
    page += sprint("\n<details><summary>{} more</summary>\n\n{}{}\n</details>\n", shown - k_open_rows,
                   table.head, parts[1]);
  }
  if (shown < table.size) {
    page += sprint("\n{} left out for length; `--format json` has them all.\n",
                   count_of(static_cast<std::int64_t>(table.size - shown), table.noun));
  }
}

/// A line each, as far as a cell should hold them.
std::string prose_lines(const std::vector<std::string>& lines) {
  std::vector<std::string> shown;
  for (const std::string& line : std::span(lines).first(std::min(lines.size(), k_most_lines))) {
    shown.push_back(markdown_prose(line));
  }
  return join(shown, "<br>") +
         (lines.size() > k_most_lines ? sprint("<br>and {} more", lines.size() - k_most_lines) : "");
}

/// A paragraph for each.
std::string sentence_paragraphs(std::vector<Sentence> sentences) {
  std::string text;
  for (Sentence& sentence : sentences) {
    sentence.words = markdown_prose(sentence.words);
    text += sprint("\n{}\n", sentence.text(markdown_code));
  }
  return text;
}

std::string kernel_cell(std::string_view label, std::string_view place) {
  return sprint("{}{}{}", markdown_code(label), place.empty() ? "" : "<br>", markdown_code(place));
}

std::vector<std::string> finding_cells(const FoldedFinding& message, const View& view) {
  const Finding& finding = message.shown;
  const Kernel* kernel = finding.kernel;
  const std::string place = place_text(finding.place);
  std::string details;
  for (const std::string& lines :
       {prose_lines(finding_details(finding, view.context)), prose_lines(message.rest)}) {
    details += lines.empty() ? "" : sprint("<br><sub>{}</sub>", lines);
  }
  return {finding.is_error ? "**error**" : "warning",
          kernel == nullptr ? markdown_code(place)
                            : kernel_cell(view.verdict.labels.with_arch(kernel->name, kernel->arch), place),
          markdown_prose(kernel == nullptr || kernel->is_function ? finding.message : finding.predicate) +
              details};
}

void add_findings(std::string& page, const std::vector<const FoldedFinding*>& messages, const View& view,
                  std::size_t most) {
  const auto cells = [&](std::size_t row) { return finding_cells(*messages[row], view); };
  add_table(page, {"finding", "| | Where | Finding |\n|---|---|---|\n", messages.size(), cells}, most);
}

/// How to see the worst cause, and how to allow what the first rows show.
std::string steps_block(const std::vector<FindingGroup>& groups, const Context& context) {
  std::string lines;
  std::string last_comment;
  bool has_explained = false;
  for (const FindingGroup& group : std::span(groups).first(std::min(groups.size(), k_open_rows))) {
    for (const NextStep& step : next_steps(group.findings, context)) {
      const bool explains = step.purpose == NextStep::Purpose::understand;
      if (step.words.size() + step.command.size() > 2000 ||
          (explains && std::exchange(has_explained, true))) {
        continue;
      }
      const std::string comment = sprint("# {}\n", explains ? "to see why" : step.words);
      lines += std::exchange(last_comment, comment) == comment ? "" : comment;
      lines += step.command.empty() ? "" : printable(step.command) + "\n";
    }
  }
  return lines.empty() ? "" : sprint("\n```sh\n{}```\n", lines);
}

std::string figure_cell(const Metric& metric, const Kernel& kernel, const Assessment& assessment) {
  const Reading reading = metric.read(kernel, assessment.occupancy);
  if (!reading.value) {
    return "?";
  }
  const Amount limit = assessment.policy->limits[metric.id].value;
  const Amount before =
      assessment.baseline() != nullptr && assessment.baseline()->provisional == kernel.provisional
          ? assessment.baseline()->figures[metric.id].exact()
          : Amount();
  return sprint("{}{}{}{}", metric.show(*reading.value), reading.at_least ? "+" : "",
                limit ? " / " + metric.show(*limit) : "",
                before && before != reading.value ? sprint(" (was {})", metric.show(*before)) : "");
}

/// The worst status first, then the nearest to a limit, unless the user or a profile has given an order.
std::vector<std::size_t> kernels_by_urgency(const View& view) {
  const auto& kernels = view.measurements.kernels;
  std::vector<std::size_t> rows = view.order;
  std::erase_if(rows, [&](std::size_t i) { return !is_listed(kernels[i]); });
  if (view.sorted_by == nullptr && !view.measurements.run) {
    std::vector<std::tuple<Assessment::Status, double, Figure>> urgency(kernels.size());
    for (const std::size_t i : rows) {
      const Assessment& assessment = view.verdict.assessments[i];
      urgency[i] = {assessment.status, tightest_limit(kernels[i], assessment).value_or(Headroom{}).used,
                    kernels[i].registers};
    }
    std::ranges::stable_sort(rows, [&](std::size_t a, std::size_t b) { return urgency[a] > urgency[b]; });
  }
  return rows;
}

void add_drifts(std::string& page, const View& view) {
  const std::vector<Drift>& drifts = view.verdict.drifts;
  const auto cells = [&](std::size_t row) {
    const Kernel& kernel = *drifts[row].kernel;
    return std::vector{kernel_cell(view.verdict.labels.with_arch(kernel.name, kernel.arch), kernel.source),
                       markdown_prose(drifts[row].text)};
  };
  add_table(page, {"drift", "| Kernel | Drift, too small to fail |\n|---|---|\n", drifts.size(), cells},
            view.is_check ? k_comment_bytes : k_comment_bytes * 2 / 3);
}

void add_kernels(std::string& page, const View& view) {
  const std::vector<std::size_t> rows = kernels_by_urgency(view);
  const std::optional<Run>& run = view.measurements.run;
  const auto cells = [&](std::size_t row) {
    const Kernel& kernel = view.measurements.kernels[rows[row]];
    const Assessment& assessment = view.verdict.assessments[rows[row]];
    std::vector<std::string> texts{
        kernel_cell(view.verdict.labels.with_arch(kernel.name, kernel.arch), kernel.source)};
    if (run) {
      texts.push_back(kernel.launches.empty()
                          ? ""
                          : markdown_prose(share_text(share_of(total_of(kernel.launches), *run))));
    }
    for (const MetricId id : {MetricId::registers, MetricId::spill_bytes, MetricId::stack,
                              MetricId::shared_memory, MetricId::occupancy}) {
      texts.push_back(figure_cell(metric(id), kernel, assessment));
    }
    const std::string_view status = view.context.budget.empty() ? "" : assessment.status_name();
    texts.emplace_back(kernel.estimated && assessment.status == Assessment::Status::ok ? "estimate" : status);
    return texts;
  };
  const std::string head =
      sprint("| Kernel |{} Registers | Spill bytes | Stack | Shared memory | Occupancy | Status |\n"
             "|---|{}--:|--:|--:|--:|--:|---|\n",
             run ? " GPU time |" : "", run ? "--:|" : "");
  page += run ? sprint("\n{}\n", prose_lines(run_notes(*run))) : "";
  add_table(page, {"row", head, rows.size(), cells}, k_comment_bytes);
}

} // namespace

std::string render_markdown(const View& view) {
  const std::vector<FindingGroup> groups = fold_findings(worst_first(view.verdict), view.verbose);
  std::vector<const FoldedFinding*> sure;
  std::vector<const FoldedFinding*> guessed;
  for (const FoldedFinding* message : messages_worst_first(groups)) {
    (message->shown.rests_on_guess ? guessed : sure).push_back(message);
  }
  const std::string steps = steps_block(groups, view.context);
  const bool has_opening = view.lists_hazards || !view.context.budget.empty();
  std::string page =
      sprint("### kernel-budget: {}\n{}\n<sub>{}</sub>\n", lowercase(headline(view)),
             has_opening ? sentence_paragraphs(opening(view)) : "", view.verdict.summary.text());
  const std::size_t room = (view.is_check ? k_comment_bytes : k_comment_bytes / 2) - steps.size();
  add_findings(page, sure, view, room);
  if (!guessed.empty()) {
    page += sprint("\n{}\n", k_guesses_heading);
    add_findings(page, guessed, view, room);
  }
  page += steps;
  add_drifts(page, view);
  if (!view.is_check) {
    add_kernels(page, view);
  }
  return page;
}

std::string render_markdown_diff(const Diff& diff, const Context&) {
  std::vector<Sentence> sentences = opening(diff);
  std::string page = sprint("### kernel-budget: {}\n", lowercase(sentences[0].words));
  if (!sentences[0].names.empty()) {
    page += sprint("\n{}\n", sentences[0].list_of_names(markdown_code));
  }
  sentences.erase(sentences.begin());
  page += sentence_paragraphs(std::move(sentences));
  page += diff.notes.empty() ? "" : sprint("\nNote: {}\n", prose_lines(diff.notes));
  std::vector<const DiffEntry*> entries;
  for (const DiffEntry& entry : diff.entries) {
    if (!entry.has_only_moved()) {
      entries.push_back(&entry);
    }
  }
  const auto cells = [&](std::size_t row) {
    const DiffEntry& entry = *entries[row];
    return std::vector{
        entry.kind == DiffEntry::Kind::worse ? "**worse**" : std::string(entry.kind_name()),
        kernel_cell(diff.labels.with_arch(entry.row().name, entry.row().arch), entry.row().source),
        markdown_prose(entry.detail(diff.labels))};
  };
  add_table(page, {"change", "| | Kernel | Change |\n|---|---|---|\n", entries.size(), cells},
            k_comment_bytes);
  return page;
}

} // namespace kb
