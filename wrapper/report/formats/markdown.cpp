#include "budget/finding_text.hpp"
#include "report/diagnostics.hpp"
#include "report/digest.hpp"
#include "report/formats.hpp"
#include "report/formats/markdown_text.hpp"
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

std::string kernel_cell(std::string_view name, std::string_view arch, std::string_view place) {
  return sprint("{}{}{}", markdown_code(kernel_label(name, arch)), place.empty() ? "" : "<br>",
                markdown_code(place));
}

std::vector<std::string> finding_cells(const Finding& finding, const Context& context) {
  std::string_view message = finding.message;
  std::string subject = markdown_code(place_text(finding.place));
  if (finding.kernel != nullptr) {
    consume(message, kernel_label(finding.kernel->name, finding.kernel->arch) + " ");
    subject = kernel_cell(finding.kernel->name, finding.kernel->arch, place_text(finding.place));
  }
  const std::string details = prose_lines(finding_details(finding, context));
  return {finding.is_error ? "**error**" : "warning", subject,
          markdown_prose(message) + (details.empty() ? "" : "<br><sub>" + details + "</sub>")};
}

/// The commands for the worst findings that have any.
std::string next_steps(const std::vector<const Finding*>& findings, const Context& context) {
  std::string commands;
  for (const auto& [purpose, command_for] :
       {std::pair("to see why", &explain_command), std::pair("if it is intended", &accept_command)}) {
    for (const Finding* finding : findings) {
      if (const std::string command = command_for(*finding, context);
          !command.empty() && command.size() < 2000) {
        commands += sprint("# {}\n{}\n", purpose, printable(command));
        break;
      }
    }
  }
  return commands.empty() ? "" : sprint("\n```sh\n{}```\n", commands);
}

std::string figure_cell(const Metric& metric, const Kernel& kernel, const Assessment& assessment) {
  const Reading reading = metric.read(kernel, assessment.occupancy);
  if (!reading.value) {
    return "?";
  }
  const Amount limit = assessment.policy->limits[metric.id].value;
  const Amount before =
      assessment.baseline != nullptr && assessment.baseline->provisional == kernel.provisional
          ? assessment.baseline->figures[metric.id].exact()
          : Amount();
  return sprint("{}{}{}{}", metric.show(*reading.value), reading.at_least ? "+" : "",
                limit ? " / " + metric.show(*limit) : "",
                before && before != reading.value ? sprint(" (was {})", metric.show(*before)) : "");
}

/// The worst status first, then the nearest to a limit, unless the user has asked for an order.
std::vector<std::size_t> kernels_by_urgency(const View& view) {
  const auto& kernels = view.measurements.kernels;
  std::vector<std::size_t> rows = view.order;
  std::erase_if(rows, [&](std::size_t i) { return !is_listed(kernels[i]); });
  if (view.sorted_by == nullptr) {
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
    return std::vector{kernel_cell(kernel.name, kernel.arch, kernel.source),
                       markdown_prose(drifts[row].text)};
  };
  add_table(page, {"drift", "| Kernel | Drift, with no consequence yet |\n|---|---|\n", drifts.size(), cells},
            view.is_check ? k_comment_bytes : k_comment_bytes * 2 / 3);
}

void add_kernels(std::string& page, const View& view) {
  const std::vector<std::size_t> rows = kernels_by_urgency(view);
  const auto cells = [&](std::size_t row) {
    const Kernel& kernel = view.measurements.kernels[rows[row]];
    const Assessment& assessment = view.verdict.assessments[rows[row]];
    std::vector<std::string> texts{kernel_cell(kernel.name, kernel.arch, kernel.source)};
    for (const MetricId id : {MetricId::registers, MetricId::spill_bytes, MetricId::stack,
                              MetricId::shared_memory, MetricId::occupancy}) {
      texts.push_back(figure_cell(metric(id), kernel, assessment));
    }
    texts.emplace_back(view.context.budget.empty() ? "" : assessment.status_name());
    return texts;
  };
  add_table(page,
            {"row",
             "| Kernel | Registers | Spill bytes | Stack | Shared memory | Occupancy | Status |\n"
             "|---|--:|--:|--:|--:|--:|---|\n",
             rows.size(), cells},
            k_comment_bytes);
}

} // namespace

std::string render_markdown(const View& view) {
  const std::vector<const Finding*> findings = worst_first(view.verdict);
  const std::string steps = next_steps(findings, view.context);
  std::string page =
      sprint("### kernel-budget: {}\n\n{}\n", lowercase(headline(view)), view.verdict.summary.text());
  add_table(page,
            {"finding", "| | Where | Finding |\n|---|---|---|\n", findings.size(),
             [&](std::size_t row) { return finding_cells(*findings[row], view.context); }},
            (view.is_check ? k_comment_bytes : k_comment_bytes / 2) - steps.size());
  page += steps;
  add_drifts(page, view);
  if (!view.is_check) {
    add_kernels(page, view);
  }
  return page;
}

std::string render_markdown_diff(const Diff& diff, const Context&) {
  const std::int64_t worse = diff.count(DiffEntry::Kind::worse);
  std::string page = sprint("### kernel-budget: {} got worse\n\n{}\n",
                            worse == 0 ? "nothing" : count_of(worse, "kernel"), diff.summary());
  page += diff.notes.empty() ? "" : sprint("\nNote: {}\n", prose_lines(diff.notes));
  const auto cells = [&](std::size_t row) {
    const DiffEntry& entry = diff.entries[row];
    return std::vector{entry.kind == DiffEntry::Kind::worse ? "**worse**" : std::string(entry.kind_name()),
                       kernel_cell(entry.row().name, entry.row().arch, entry.row().source),
                       markdown_prose(entry.detail())};
  };
  add_table(page, {"change", "| | Kernel | Change |\n|---|---|---|\n", diff.entries.size(), cells},
            k_comment_bytes);
  return page;
}

} // namespace kb
