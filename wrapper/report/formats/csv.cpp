#include "model/run.hpp"
#include "report/formats.hpp"
#include "report/formats/csv_writer.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

std::string findings_csv(const Verdict& verdict) {
  CsvWriter csv;
  csv.texts({"severity", "kind", "file", "line", "name", "arch", "metric", "value", "limit", "message",
             "reason", "notes"})
      .end_row();
  for (const Finding& finding : verdict.findings) {
    csv.texts({finding.is_error ? "error" : "warning", finding.kind_name(), finding.place.file});
    csv.number(finding.place.line > 0 ? finding.place.line : Figure());
    csv.text(finding.kernel == nullptr ? "" : finding.kernel->name).text(finding.arch);
    csv.text(finding.topic()).number(finding.value).number(finding.limit);
    csv.texts({finding.message, finding.reason, join(finding.notes, "; ")}).end_row();
  }
  return csv.take();
}

} // namespace

std::string render_csv(const View& view) {
  if (view.is_check) {
    return findings_csv(view.verdict);
  }
  CsvWriter csv;
  csv.texts({"name", "symbol", "arch", "source", "toolkit", "variant"});
  for (const Metric& metric : metrics()) {
    csv.text(metric.name);
  }
  csv.texts({"block_size", "max_block_size", "lower_bounds", "provisional", "status", "estimated"});
  const std::optional<Run>& run = view.measurements.run;
  if (run) {
    csv.texts({"launches", "nanoseconds", "share"});
  }
  csv.end_row();
  for (const std::size_t i : view.order) {
    const Kernel& kernel = view.measurements.kernels[i];
    const Assessment& assessment = view.verdict.assessments[i];
    if (kernel.is_function) {
      continue;
    }
    csv.texts({kernel.name, kernel.symbol, kernel.arch, kernel.source, kernel.toolkit, kernel.variant});
    std::vector<std::string> lower_bounds;
    for (const Metric& metric : metrics()) {
      const Reading reading = metric.read(kernel, assessment.occupancy);
      csv.number(reading.value);
      if (reading.at_least) {
        lower_bounds.emplace_back(metric.name);
      }
    }
    csv.number(assessment.occupancy ? assessment.occupancy->block_size : Figure());
    csv.number(assessment.demand ? largest_block(*assessment.demand) : Figure());
    csv.texts({join(lower_bounds, " "), kernel.provisional ? "true" : "false",
               view.context.budget.empty() ? "" : assessment.status_name(),
               kernel.estimated ? "true" : "false"});
    if (run) {
      const Timing timing = total_of(kernel.launches);
      csv.number(timing.count).number(timing.total).number(std::round(100 * share_of(timing, *run)) / 100);
    }
    csv.end_row();
  }
  return csv.take();
}

std::string render_csv_diff(const Diff& diff, const Context&) {
  CsvWriter csv;
  csv.texts({"change", "name", "arch", "source", "old_name", "old_source"});
  for (const Metric& metric : metrics()) {
    if (metric.ratcheted) {
      csv.texts({sprint("old_{}", metric.name), sprint("new_{}", metric.name)});
    }
  }
  csv.end_row();
  const BaselineRow absent;
  for (const DiffEntry& entry : diff.entries) {
    const BaselineRow& before = entry.before == nullptr ? absent : *entry.before;
    const BaselineRow& after = entry.after == nullptr ? absent : *entry.after;
    csv.texts({entry.kind_name(), entry.row().name, entry.row().arch, entry.row().source, before.name,
               before.source});
    for (const Metric& metric : metrics()) {
      if (metric.ratcheted) {
        csv.number(before.figures[metric.id].value).number(after.figures[metric.id].value);
      }
    }
    csv.end_row();
  }
  return csv.take();
}

} // namespace kb
