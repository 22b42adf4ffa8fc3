#include "report/formats/markdown_text.hpp"
#include "report/page.hpp"
#include "report/screens/compare.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// GitHub cuts off a longer summary.
constexpr std::size_t k_most_compared_in_markdown = 200;

Terminal::Ink ink_of_speed(Speed speed) {
  return speed == Speed::slower    ? Page::Ink::red
         : speed == Speed::unknown ? Page::Ink::yellow
         : speed == Speed::faster  ? Page::Ink::green
                                   : Page::Ink::plain;
}

template <class Cells>
std::string compare_line(const Cells& cells) {
  return sprint("{:<12} {:>8} {:>8} {:>7}  {:<17}  {}", cells[0], cells[1], cells[2], cells[3], cells[4],
                cells[5]);
}

} // namespace

std::string render_compare_table(const CompareView& view) {
  Page page(view.terminal);
  const std::vector<const TimedRow*> rows = listed_rows(view);
  page.line(compare_line(k_compare_headings), Page::Page::Ink::bold);
  for (const TimedRow* row : rows) {
    page.line(compare_line(compare_cells(*row)),
              row->is_slight ? Page::Page::Ink::plain : ink_of_speed(row->speed));
    for (const std::string& line : reason_lines(*row)) {
      page.line("  " + line);
    }
    if (const std::string command = accept_command(*row, view); !command.empty()) {
      page.line("  to accept it: " + command);
    }
  }
  for (const std::string& note : compare_notes(view)) {
    page.line("note: " + note);
  }
  page.line(sprint("kernel-budget: {}: {}", speed_name(view.verdict.speed), compare_summary(view.verdict)),
            ink_of_speed(view.verdict.speed));
  return page.take();
}

std::string render_compare_markdown(const CompareView& view) {
  std::string text = sprint("### kernel-budget compare: {}\n\n{}\n\n", speed_name(view.verdict.speed),
                            markdown_prose(compare_summary(view.verdict)));
  text += "| Work | Verdict | Old | New | Change | Interval | Why |\n|---|---|--:|--:|--:|---|---|\n";
  std::vector<const TimedRow*> rows = listed_rows(view);
  std::vector<std::string> notes = compare_notes(view);
  if (rows.size() > k_most_compared_in_markdown) {
    rows.erase(rows.begin() + k_most_compared_in_markdown - 1, rows.end() - 1);
    notes.emplace_back("the table is cut short; the HTML and JSON reports have the rest");
  }
  for (const TimedRow* row : rows) {
    std::vector<std::string> why;
    std::ranges::transform(reason_lines(*row), std::back_inserter(why), markdown_prose);
    if (row->is_cleared()) {
      why.push_back(markdown_code(accept_command(*row, view)));
    }
    const auto cells = compare_cells(*row);
    text += sprint("| {} | {} | {} |\n", row == rows.back() ? cells[5] : markdown_code(cells[5]),
                   join(std::span(cells).first(5), " | "), join(why, "<br>"));
  }
  for (const std::string& note : notes) {
    text += sprint("\nNote: {}.\n", markdown_prose(note));
  }
  return text;
}

} // namespace kb
