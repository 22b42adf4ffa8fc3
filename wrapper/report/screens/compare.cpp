#include "report/screens/compare.hpp"

#include "model/run.hpp"
#include "report/digest.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

constexpr std::size_t k_most_quiet_rows = 10;

std::string side_text(const WorkItem& item) {
  return item.count == 0 ? "-" : time_text(item.time.nanoseconds);
}

} // namespace

std::string compare_summary(const TimeVerdict& verdict) {
  std::map<Speed, int> counts;
  for (const TimedRow& row : verdict.rows) {
    ++counts[row.speed];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [speed, count] : counts) {
    parts.push_back(sprint("{} {}", count, speed_name(speed)));
  }
  return sprint("{}; {} of each side{}", join(parts, ", "), count_of(verdict.runs, "run"),
                verdict.gpu.empty() ? "" : " on " + verdict.gpu);
}

std::vector<const TimedRow*> listed_rows(const CompareView& view) {
  std::vector<const TimedRow*> rows;
  std::size_t quiet = 0;
  for (const TimedRow& row : view.verdict.rows) {
    const bool is_quiet = (row.speed == Speed::same || row.is_slight) && !row.is_cleared();
    if (view.verbose || !is_quiet || ++quiet <= k_most_quiet_rows) {
      rows.push_back(&row);
    }
  }
  rows.push_back(&view.verdict.whole);
  return rows;
}

std::string ratio_text(double ratio) {
  return ratio >= 2 ? sprint("{:.2f}x", ratio) : sprint("{:+.1f}%", 100 * (ratio - 1));
}

std::string interval_text(const TimeRatio& ratio) {
  return sprint("{} to {}", ratio_text(ratio.low), ratio_text(ratio.high));
}

std::array<std::string, 6> compare_cells(const TimedRow& row) {
  return {std::string(row.is_slight ? "slight doubt" : speed_name(row.speed)),
          side_text(row.before),
          side_text(row.after),
          row.ratio ? ratio_text(row.ratio->value) : "",
          row.ratio ? interval_text(*row.ratio) : "",
          row.pair.label};
}

std::vector<std::string> reason_lines(const TimedRow& row) {
  std::vector<std::string> lines;
  lines.reserve(row.reasons.size() + 1);
  for (const auto& [place, text] : row.reasons) {
    lines.push_back(printable(place.file.empty() ? text : sprint("{}: {}", place_text(place), text)));
  }
  if (row.is_cleared()) {
    lines.emplace_back("the gate fails this change, but the GPU finds no loss in this command");
  }
  return lines;
}

std::string accept_command(const TimedRow& row, const CompareView& view) {
  return row.is_cleared() ? sprint("kernel-budget baseline accept --kernel {} {}",
                                   shell_quote(row.pair.pattern), view.build)
                          : "";
}

std::vector<std::string> compare_notes(const CompareView& view) {
  std::vector<std::string> notes = view.verdict.notes;
  if (const std::size_t unlisted = view.verdict.rows.size() + 1 - listed_rows(view).size(); unlisted > 0) {
    notes.insert(notes.begin(), sprint("{} more are not listed; --verbose lists all", unlisted));
  }
  return notes;
}

} // namespace kb
