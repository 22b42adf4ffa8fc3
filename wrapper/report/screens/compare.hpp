#pragma once

#include "compare/time_verdict.hpp"
#include "report/terminal_text.hpp"
#include "sys/json.hpp"

namespace kb {

/// What `compare` shows.
struct CompareView {
  const TimeVerdict& verdict;
  std::string build; ///< The input for the `accept` commands that we suggest.
  bool verbose = false;
  Terminal terminal;
};

/// "1 slower, 11 same; 3 runs of each side on NVIDIA H100"
std::string compare_summary(const TimeVerdict& verdict);
/// The rows to list: all that say something, the longest of the rest, and last the whole.
std::vector<const TimedRow*> listed_rows(const CompareView& view);
/// "+12.5%", or "3.20x" from twice as long.
std::string ratio_text(double ratio);
/// "+11.9% to +13.1%"
std::string interval_text(const TimeRatio& ratio);

constexpr std::array<std::string_view, 6> k_compare_headings{"verdict", "old",      "new",
                                                             "change",  "interval", "work"};
/// One for each heading.
std::array<std::string, 6> compare_cells(const TimedRow& row);
/// Its reasons, each after its source line. For a kernel that the GPU clears, that is said too.
std::vector<std::string> reason_lines(const TimedRow& row);
/// Empty unless the GPU clears a kernel that the gate fails.
std::string accept_command(const TimedRow& row, const CompareView& view);
/// The verdict's notes, after one on the rows that are not listed.
std::vector<std::string> compare_notes(const CompareView& view);
/// The members `ratio`, `low` and `high` of an open object.
void write_ratio(JsonWriter& json, const std::optional<TimeRatio>& ratio);

std::string render_compare_table(const CompareView& view);
std::string render_compare_json(const CompareView& view);
std::string render_compare_markdown(const CompareView& view);
std::string render_compare_junit(const CompareView& view);
std::string render_compare_html(const CompareView& view);

} // namespace kb
