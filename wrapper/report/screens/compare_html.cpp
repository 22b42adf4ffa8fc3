#include "model/run.hpp"
#include "report/digest.hpp"
#include "report/formats/page_files.hpp"
#include "report/html_document.hpp"
#include "report/screens/compare.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// The plot is a square within the 440 by 420 units of its picture.
constexpr double k_scatter_left = 64;
constexpr double k_scatter_bottom = 372;
constexpr double k_scatter_side = 360;

/// More numbers beside the dots would cover each other.
constexpr std::size_t k_most_numbered_dots = 12;

/// A class of document.css.
std::string_view speed_tone(Speed speed) {
  switch (speed) {
  case Speed::slower:
    return "worse";
  case Speed::unknown:
    return "near";
  case Speed::faster:
    return "better";
  default:
    return "skipped";
  }
}

Speed shown_speed(const TimedRow& row) {
  return row.is_slight ? Speed::same : row.speed;
}

/// Both axes, in whole powers of ten.
struct Decades {
  int first = 99;
  int last = 0;

  double offset(double nanoseconds) const {
    return k_scatter_side * std::clamp((std::log10(nanoseconds) - first) / (last - first), 0.0, 1.0);
  }
  double x(double nanoseconds) const { return k_scatter_left + offset(nanoseconds); }
  double y(double nanoseconds) const { return k_scatter_bottom - offset(nanoseconds); }
};

std::string scatter_axes(const Decades& decades) {
  std::string svg;
  for (int decade = decades.first; decade <= decades.last; ++decade) {
    const double time = std::pow(10.0, decade);
    svg += sprint(R"(<path class="grid" d="M{0:.1f} {3}v-{4}M{2} {1:.1f}h{4}"/>)"
                  R"(<text x="{0:.1f}" y="{3}" dy="16" text-anchor="middle">{5}</text>)"
                  R"(<text x="{2}" y="{1:.1f}" dx="-6" dy="4" text-anchor="end">{5}</text>)",
                  decades.x(time), decades.y(time), k_scatter_left, k_scatter_bottom, k_scatter_side,
                  time_text(time));
  }
  return svg + sprint(R"(<path class="equal" d="M{0} {1}l{2} -{2}"/><text x="220" y="412">old time</text>)"
                      R"svg(<text transform="translate(12 220) rotate(-90)">new time</text>)svg",
                      k_scatter_left, k_scatter_bottom, k_scatter_side);
}

/// It leads to the row of that number in the table.
std::string scatter_dot(const Decades& decades, const TimedRow& row, std::size_t number, bool is_numbered) {
  const TimeRatio ratio = row.ratio.value_or(TimeRatio());
  const double before = row.before.time.nanoseconds;
  const double x = decades.x(before);
  const double y = decades.y(row.after.time.nanoseconds);
  const std::string label =
      sprint(R"(<text x="{:.1f}" y="{:.1f}" dx="-6" dy="-3" text-anchor="end">{}</text>)", x, y, number);
  return sprint(R"(<a class="{0}" href="#row-{1}" tabindex="-1"><title>{2}: {3}</title>)"
                R"(<path d="M{4:.1f} {5:.1f}V{6:.1f}"/><circle cx="{4:.1f}" cy="{7:.1f}" r="3.5"/>{8}</a>)",
                speed_tone(shown_speed(row)), number, markup_text(row.pair.label), ratio_text(ratio.value), x,
                decades.y(before * ratio.low), decades.y(before * ratio.high), y, is_numbered ? label : "");
}

std::string scatter_plot(const TimeVerdict& verdict) {
  Decades decades;
  for (const TimedRow& row : verdict.rows) {
    if (row.ratio) {
      const auto [least, most] = std::minmax(row.before.time.nanoseconds, row.after.time.nanoseconds);
      decades.first = std::min(decades.first, static_cast<int>(std::log10(least)));
      decades.last = std::max(decades.last, static_cast<int>(std::log10(most)) + 1);
    }
  }
  std::vector<std::string> dots;
  for (std::size_t i = 0; i < verdict.rows.size(); ++i) {
    if (const TimedRow& row = verdict.rows[i]; row.ratio) {
      const bool is_numbered = shown_speed(row) != Speed::same && dots.size() < k_most_numbered_dots;
      dots.push_back(scatter_dot(decades, row, i + 1, is_numbered));
    }
  }
  if (dots.empty()) {
    return "";
  }
  std::ranges::reverse(dots); // The worst are drawn last, on top.
  return sprint(
      R"(<figure class="card"><svg viewBox="0 0 450 420" role="img" aria-label="New time against old">)"
      "{}{}</svg><figcaption>GPU time in one run, with its interval. Above the dashed line is slower. "
      "A dot's number is its row in the table.</figcaption></figure>\n",
      scatter_axes(decades), join(dots, ""));
}

/// The whole has no number.
std::string timed_row_html(const TimedRow& row, std::string_view number, const CompareView& view) {
  std::string why;
  for (const std::string& line : reason_lines(row)) {
    why += sprint("<li>{}</li>", markup_text(line));
  }
  why += row.is_cleared() ? sprint("<li><code>{}</code></li>", markup_text(accept_command(row, view))) : "";
  const auto cells = compare_cells(row);
  std::string html =
      sprint(R"(<tr id="row-{0}"><td class="faint">{0}</td><td><span class="badge {1}">{2}</span></td>)",
             number, speed_tone(shown_speed(row)), cells.front());
  for (std::size_t i = 1; i + 1 < cells.size(); ++i) {
    html += sprint(R"(<td class="number" data-label="{}">{}</td>)", k_compare_headings[i], cells[i]);
  }
  return sprint("{}<td class=\"work\"><code>{}</code><ul>{}</ul></td></tr>\n", html,
                markup_text(cells.back()), why);
}

std::string times_table(const CompareView& view) {
  std::string headings;
  for (const std::string_view heading : k_compare_headings) {
    const bool is_text = heading == k_compare_headings.front() || heading == k_compare_headings.back();
    headings += sprint("<th{}>{}</th>", is_text ? "" : R"( class="number")", heading);
  }
  std::string rows = timed_row_html(view.verdict.whole, "", view);
  for (std::size_t i = 0; i < view.verdict.rows.size(); ++i) {
    rows += timed_row_html(view.verdict.rows[i], std::to_string(i + 1), view);
  }
  return sprint("<section id=\"times\" class=\"card\"><table>\n<thead><tr><th>row</th>{}</tr></thead>\n"
                "<tbody>\n{}</tbody></table></section>\n",
                headings, rows);
}

} // namespace

std::string render_compare_html(const CompareView& view) {
  const TimeVerdict& verdict = view.verdict;
  const std::string body = sprint("<main>\n{}<div class=\"cards\">\n{}{}</div>\n</main>\n",
                                  note_paragraphs(verdict.notes), scatter_plot(verdict), times_table(view));
  return render_document({.command = "compare",
                          .heading = speed_name(verdict.speed),
                          .tone = speed_tone(verdict.speed),
                          .summary = compare_summary(verdict),
                          .style = k_compare_css,
                          .body = body});
}

} // namespace kb
