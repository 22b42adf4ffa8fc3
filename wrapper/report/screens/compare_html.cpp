#include "model/run.hpp"
#include "report/digest.hpp"
#include "report/screens/compare.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// The plot is a square within the 440 by 420 units of its picture.
constexpr double k_scatter_left = 64;
constexpr double k_scatter_bottom = 372;
constexpr double k_scatter_side = 360;

constexpr std::string_view k_compare_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>kernel-budget compare</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
figure { max-width: 30rem; margin: 1rem 0; }
svg text { font-size: 12px; fill: currentColor; }
.grid { fill: none; stroke: #8884; }
.equal { stroke: #888; stroke-dasharray: 4 4; }
g { color: #888; fill: currentColor; stroke: currentColor; }
.slower { color: #dc2626; }
.cannot { color: #d97706; }
.faster { color: #16a34a; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: 0.25rem 0.75rem 0.25rem 0; border-top: 1px solid #8884; }
td { white-space: nowrap; }
td:last-child { white-space: normal; overflow-wrap: anywhere; }
ul { margin: 0; }
</style>
)";

std::string_view class_of_row(const TimedRow& row) {
  const std::string_view name = speed_name(row.is_slight ? Speed::same : row.speed);
  return name.substr(0, name.find(' '));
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
  return svg + sprint(R"(<path class="equal" d="M{0} {1}l{2} -{2}"/><text x="234" y="412">old</text>)"
                      R"svg(<text transform="translate(12 204) rotate(-90)">new</text>)svg",
                      k_scatter_left, k_scatter_bottom, k_scatter_side);
}

std::string scatter_plot(const TimeVerdict& verdict) {
  Decades decades;
  std::vector<const TimedRow*> rows;
  for (const TimedRow& row : verdict.rows) {
    if (row.ratio) {
      const auto [least, most] = std::minmax(row.before.time.nanoseconds, row.after.time.nanoseconds);
      decades.first = std::min(decades.first, static_cast<int>(std::log10(least)));
      decades.last = std::max(decades.last, static_cast<int>(std::log10(most)) + 1);
      rows.push_back(&row);
    }
  }
  if (rows.empty()) {
    return "";
  }
  std::ranges::reverse(rows); // The worst are drawn last, on top.
  std::string svg = scatter_axes(decades);
  for (const TimedRow* row : rows) {
    const double before = row->before.time.nanoseconds;
    svg += sprint(R"(<g class="{0}"><title>{1}: {2}</title><path d="M{3:.1f} {4:.1f}V{5:.1f}"/>)"
                  R"(<circle cx="{3:.1f}" cy="{6:.1f}" r="3.5"/></g>)",
                  class_of_row(*row), markup_text(row->pair.label), ratio_text(row->ratio->value),
                  decades.x(before), decades.y(before * row->ratio->low),
                  decades.y(before * row->ratio->high), decades.y(row->after.time.nanoseconds));
  }
  return sprint(R"(<figure><svg viewBox="0 0 450 420" role="img" aria-label="New time against old">{}</svg>)"
                "<figcaption>GPU time in one run, with its interval. Above the dashed line is "
                "slower.</figcaption></figure>\n",
                svg);
}

std::string timed_row_html(const TimedRow& row, const CompareView& view) {
  std::string why;
  for (const std::string& line : reason_lines(row)) {
    why += sprint("<li>{}</li>", markup_text(line));
  }
  why += row.is_cleared() ? sprint("<li><code>{}</code></li>", markup_text(accept_command(row, view))) : "";
  const auto cells = compare_cells(row);
  return sprint("<tr><td class=\"{}\">{}</td><td>{}{}</td></tr>\n", class_of_row(row),
                join(std::span(cells).first(5), "</td><td>"), markup_text(cells[5]),
                why.empty() ? "" : sprint("<ul>{}</ul>", why));
}

} // namespace

std::string render_compare_html(const CompareView& view) {
  const TimeVerdict& verdict = view.verdict;
  std::string html = sprint("{}<h1>kernel-budget compare: {}</h1>\n<p>{}</p>\n", k_compare_head,
                            speed_name(verdict.speed), markup_text(compare_summary(verdict)));
  for (const std::string& note : verdict.notes) {
    html += sprint("<p>Note: {}.</p>\n", markup_text(note));
  }
  html += scatter_plot(verdict) + "<table>\n<tr>";
  for (const std::string_view heading : k_compare_headings) {
    html += sprint("<th>{}</th>", heading);
  }
  html += "</tr>\n" + timed_row_html(verdict.whole, view);
  for (const TimedRow& row : verdict.rows) {
    html += timed_row_html(row, view);
  }
  return html + "</table>\n</html>\n";
}

} // namespace kb
