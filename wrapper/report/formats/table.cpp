#include "budget/finding_text.hpp"
#include "model/run.hpp"
#include "report/diagnostics.hpp"
#include "report/digest.hpp"
#include "report/formats.hpp"
#include "report/opening.hpp"
#include "report/screens/profile.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

namespace kb {

namespace {

using Ink = Terminal::Ink;
using Status = Assessment::Status;
using CellOf = std::function<std::string(const Kernel&, const Assessment&)>;

constexpr std::size_t k_least_name_width = 24;
constexpr std::size_t k_readable_name_width = 44;
constexpr std::size_t k_ample_name_width = 72;

struct Column {
  std::string heading;
  int priority; ///< On a narrow terminal the lowest go first.
  CellOf cell_of;
  bool left_aligned = false;
  std::vector<std::string> cells;
  std::size_t width = 0;
};

/// "40", or "40/128" under a limit; "?" if unknown and "40+" for a lower bound.
Column metric_column(const Metric& metric, int priority) {
  return {std::string(metric.heading), priority,
          [&metric](const Kernel& kernel, const Assessment& assessment) {
            const Reading reading = metric.read(kernel, assessment.occupancy);
            const Amount limit = assessment.policy->limits[metric.id].value;
            if (kernel.is_function ? !metric.is_spill : metric.is_minimum() && !reading.value && !limit) {
              return std::string();
            }
            return sprint("{}{}{}", reading.value ? metric.show(*reading.value) : "?",
                          reading.at_least ? "+" : "", limit ? sprint("/{}", metric.show(*limit)) : "");
          }};
}

std::string block_cell(const Kernel&, const Assessment& assessment) {
  if (assessment.occupancy) {
    return std::to_string(assessment.occupancy->block_size);
  }
  return assessment.demand ? sprint("<={}", largest_block(*assessment.demand)) : "";
}

std::string limiter_cell(const Kernel&, const Assessment& assessment) {
  return assessment.occupancy ? replace_all(assessment.occupancy->limiter, "_", " ") : "";
}

template <bool Gain>
std::string step_cell(const Kernel&, const Assessment& assessment) {
  if (!assessment.demand || !assessment.occupancy) {
    return "";
  }
  const Demand& demand = *assessment.demand;
  const bool by_shared = assessment.occupancy->limiter == "shared_memory";
  const Steps steps = by_shared ? shared_memory_steps(demand) : register_steps(demand);
  const std::optional<Step>& step = Gain ? steps.up : steps.down;
  const std::int64_t now = by_shared ? demand.static_shared + demand.dynamic_shared : demand.registers;
  return step ? sprint("{:+} {}", step->amount - now, by_shared ? "B" : "regs") : "";
}

std::string headroom_cell(const Kernel& kernel, const Assessment& assessment) {
  const auto room = tightest_limit(kernel, assessment);
  if (!room) {
    return "";
  }
  const std::string_view unit = room->metric->unit == Unit::bytes ? "B " : "";
  return sprint("{} {}{}", room->metric->show(room->amount), unit, room->metric->heading);
}

std::string status_cell(const Kernel& kernel, const Assessment& assessment) {
  if (assessment.status == Status::skipped) {
    return kernel.lost_autotuning() ? "lost" : "debug";
  }
  if (assessment.status == Status::ok && (kernel.provisional || kernel.estimated)) {
    return kernel.provisional ? "provisional" : "estimate";
  }
  return std::string(assessment.status_name());
}

Column timing_column(std::string heading, int priority,
                     const std::function<std::string(const Timing&)>& show) {
  return {std::move(heading), priority, [show](const Kernel& kernel, const Assessment&) {
            return kernel.launches.empty() ? std::string() : show(total_of(kernel.launches));
          }};
}

std::vector<Column> profile_columns(const Run& run) {
  return {
      timing_column("share", 10, [&run](const Timing& timing) { return share_text(share_of(timing, run)); }),
      timing_column("launches", 5, [](const Timing& timing) { return std::to_string(timing.count); }),
      timing_column("each", 6, [](const Timing& timing) { return time_text(timing.mean()); })};
}

std::vector<Column> choose_columns(const View& view) {
  const std::optional<Run>& run = view.measurements.run;
  std::vector<Column> columns = run ? profile_columns(*run) : std::vector<Column>();
  // A run is mostly on one kind of GPU.
  columns.push_back(
      {"arch", run ? 2 : 9,
       [](const Kernel& k, const Assessment&) { return k.arch.empty() ? "?" : printable(k.arch); }, true});
  const auto varies = [&](std::string Kernel::*field) {
    const auto& kernels = view.measurements.kernels;
    return std::ranges::any_of(kernels, [&](const Kernel& k) { return k.*field != kernels[0].*field; });
  };
  for (const auto& [heading, member] :
       {std::pair("variant", &Kernel::variant), std::pair("CUDA", &Kernel::toolkit)}) {
    if (varies(member)) {
      columns.push_back({heading, 7,
                         [field = member](const Kernel& k, const Assessment&) { return printable(k.*field); },
                         true});
    }
  }
  for (const Metric& metric : metrics()) {
    const auto limits_it = [&](const Policy& policy) { return policy.limits[metric.id].value.has_value(); };
    const bool vital = metric.id == MetricId::registers || metric.id == MetricId::spill_bytes;
    const bool usual = metric.is_minimum() || (metric.ratcheted && !metric.is_spill);
    if (metric.id == MetricId::occupancy) {
      columns.push_back({"threads", 3, block_cell});
    }
    if (const bool wanted =
            &metric == view.sorted_by || std::ranges::any_of(view.verdict.policies, limits_it);
        vital || usual || wanted) {
      columns.push_back(metric_column(metric, vital ? 9 : wanted ? 6 : metric.is_minimum() ? 3 : 4));
    }
  }
  columns.push_back({"limited by", 1, limiter_cell, true});
  columns.push_back({"+1 block", 2, step_cell<true>});
  columns.push_back({"-1 block", 0, step_cell<false>});
  if (run) {
    columns.push_back(
        {"hazards", 6, [](const Kernel& k, const Assessment&) { return hazards_text(k); }, true});
  }
  if (!view.context.budget.empty()) {
    columns.push_back({"headroom", 7, headroom_cell, true});
    columns.push_back({"status", 8, status_cell, true});
  }
  return columns;
}

/// The room that the names may claim before `column` does.
std::size_t name_width_before(const Column& column, std::size_t longest_name) {
  const std::size_t most = column.priority >= 7   ? k_least_name_width / 2
                           : column.priority >= 5 ? k_least_name_width
                           : column.priority >= 3 ? k_readable_name_width
                                                  : k_ample_name_width;
  return std::clamp(longest_name, k_least_name_width / 2, most);
}

/// Fills the columns, drops those that are empty or do not fit, and returns the room left for the names.
std::size_t fit_columns(std::vector<Column>& columns, const View& view,
                        const std::vector<std::size_t>& rows) {
  for (Column& column : columns) {
    for (const std::size_t i : rows) {
      column.cells.push_back(column.cell_of(view.measurements.kernels[i], view.verdict.assessments[i]));
      column.width = std::max(column.width, columns_of(column.cells.back()));
    }
  }
  std::erase_if(columns, [](const Column& column) { return column.width == 0; });
  std::size_t used = 0;
  for (Column& column : columns) {
    column.width = std::max(column.width, column.heading.size());
    used += column.width + 2;
  }
  std::size_t name_width = 0;
  for (const std::size_t i : rows) {
    name_width = std::max(name_width, split_name(view.measurements.kernels[i].name).arguments_end + 2);
  }
  const std::size_t width = view.context.terminal.width;
  while (!columns.empty()) {
    const auto least = std::ranges::min_element(columns, {}, &Column::priority);
    if (used + name_width_before(*least, name_width) <= width) {
      break;
    }
    used -= least->width + 2;
    columns.erase(least);
  }
  return width - used;
}

std::string padded(std::string_view text, std::size_t width, bool left_aligned) {
  const std::string blanks(width - std::min(width, columns_of(text)), ' ');
  return left_aligned ? sprint("{}{}", text, blanks) : sprint("{}{}", blanks, text);
}

/// What must follow each row's label to tell it from its namesakes: the source, unless a heading gives it, or
/// else a number. A library can hold many kernels of one name.
std::vector<std::string> row_suffixes(const View& view, const std::vector<std::size_t>& rows, bool grouped) {
  const auto& kernels = view.measurements.kernels;
  std::unordered_map<std::string, std::vector<std::size_t>> namesakes;
  std::vector<std::size_t>* last = nullptr; // A kernel's architectures mostly lie next to each other.
  for (std::size_t r = 0; r < rows.size(); ++r) {
    if (r == 0 || kernels[rows[r]].name != kernels[rows[r - 1]].name) {
      last = &namesakes[identity(kernels[rows[r]].name)];
    }
    last->push_back(r);
  }
  std::vector<std::string> suffixes(rows.size());
  for (const auto& [name, places] : namesakes) {
    const std::string& first_source = kernels[rows[places[0]]].source;
    const auto is_elsewhere = [&](std::size_t r) { return kernels[rows[r]].source != first_source; };
    const bool names_sources = !grouped && std::ranges::any_of(places, is_elsewhere);
    std::map<std::array<std::string_view, 4>, int> copies;
    for (const std::size_t r : places) {
      const Kernel& kernel = kernels[rows[r]];
      const int copy = ++copies[{kernel.source, kernel.arch, kernel.variant, kernel.toolkit}];
      suffixes[r] = sprint("{}{}{}", kernel.is_function ? " (function)" : "",
                           copy > 1 ? sprint(" (copy {})", copy) : "",
                           names_sources && !kernel.source.empty() ? " in " + printable(kernel.source) : "");
    }
  }
  return suffixes;
}

std::vector<std::string> row_names(const View& view, const std::vector<std::size_t>& rows, bool grouped,
                                   std::size_t width) {
  std::vector<std::string> names = row_suffixes(view, rows, grouped);
  std::pair<std::string_view, std::size_t> labelled;
  std::string label;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const std::string_view name = view.measurements.kernels[rows[r]].name;
    const std::size_t room =
        width - std::min(columns_of(names[r]), width - std::min(width, k_least_name_width / 2));
    if (std::exchange(labelled, {name, room}) != std::pair(name, room)) {
      label = view.verdict.labels.of(name, room);
    }
    names[r].insert(0, label);
  }
  return names;
}

Ink ink_of(Status status) {
  return status == Status::violation ? Ink::red
         : status == Status::warning ? Ink::yellow
         : status < Status::ok       ? Ink::faint
                                     : Ink::plain;
}

std::string kernel_table(const View& view) {
  const auto& kernels = view.measurements.kernels;
  const Terminal& terminal = view.context.terminal;
  std::vector<std::size_t> rows = view.order;
  std::erase_if(rows, [&](std::size_t i) { return !is_listed(kernels[i]); });
  if (rows.empty()) {
    return "";
  }
  std::vector<Column> columns = choose_columns(view);
  const bool grouped =
      view.sorted_by == nullptr && !view.measurements.run && !kernels[rows.back()].source.empty();
  const std::string indent = grouped ? "  " : "";
  const std::vector<std::string> names =
      row_names(view, rows, grouped, fit_columns(columns, view, rows) - indent.size());
  const std::size_t name_width =
      std::max<std::size_t>(columns_of(std::ranges::max(names, {}, columns_of)) + indent.size(), 6);
  const auto line = [&](const std::string& name, const std::function<std::string(const Column&)>& cell) {
    std::string text = padded(name, name_width, true);
    for (const Column& column : columns) {
      text.append("  ").append(padded(cell(column), column.width, column.left_aligned));
    }
    return text.erase(text.find_last_not_of(' ') + 1);
  };
  std::string text = terminal.paint(Ink::bold, line("kernel", &Column::heading)) + "\n";
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const Kernel& kernel = kernels[rows[r]];
    if (grouped && (r == 0 || kernel.source != kernels[rows[r - 1]].source)) {
      const std::string source = kernel.source.empty() ? "(source unknown)" : printable(kernel.source);
      text += terminal.paint(Ink::cyan, last_columns(source, terminal.width)) + "\n";
    }
    const std::string row = line(indent + names[r], [&](const Column& column) { return column.cells[r]; });
    text += terminal.paint(ink_of(view.verdict.assessments[rows[r]].status), row) + "\n";
  }
  return text;
}

/// Breaks a list of counts after its commas where it would not fit.
std::string wrapped(std::string_view line, std::size_t width) {
  std::string text;
  while (line.size() > width && line.rfind(' ', width) != std::string_view::npos) {
    const std::size_t end = line.rfind(' ', width);
    text.append(line.substr(0, end)).push_back('\n');
    line.remove_prefix(end + 1);
  }
  return text.append(line) + "\n";
}

} // namespace

std::string render_table(const View& view) {
  const Context& context = view.context;
  const std::string summary = view.verdict.summary.text();
  if (view.is_check) {
    const Ink ink = view.verdict.outcome() != Outcome::passes ? Ink::red
                    : view.verdict.summary.enforces_nothing   ? Ink::yellow
                                                              : Ink::green;
    return sentence_lines(opening(view)) + render_diagnostics(view.verdict.findings, context, view.verbose) +
           drift_notes(view) + left_out_notes(view) + context.terminal.paint(ink, summary) + "\n";
  }
  std::string text = kernel_table(view);
  if (const std::optional<Run>& run = view.measurements.run) {
    text += render_rest_of_run(*run, context.terminal);
    for (const std::string& note : run_notes(*run)) {
      text += wrapped(note, context.terminal.width);
    }
  }
  for (const Unmeasured& gap : view.measurements.unmeasured) {
    if (gap.kind != Gap::not_built) {
      const std::string where = gap.source.empty() ? "" : context.roots.display(gap.source) + ": ";
      text += wrapped(printable(sprint("{}unmeasured: {}", where, gap.reason)), context.terminal.width);
    }
  }
  return inert_lines(text) +
         wrapped(context.budget.empty() ? summary + " (no budget file)" : summary, context.terminal.width);
}

std::string render_table_diff(const Diff& diff, const Context& context) {
  std::string text;
  for (const std::string& note : diff.notes) {
    text += sprint("note: {}\n", note);
  }
  for (const DiffEntry& entry : diff.entries) {
    if (entry.has_only_moved()) {
      continue;
    }
    const BaselineRow& row = entry.row();
    const Ink ink = entry.kind == DiffEntry::Kind::worse    ? Ink::red
                    : entry.kind == DiffEntry::Kind::better ? Ink::green
                                                            : Ink::plain;
    text += sprint("{} {}{}: {}\n", context.terminal.paint(ink, padded(entry.kind_name(), 7, true)),
                   diff.labels.with_arch(row.name, row.arch),
                   row.source.empty() ? "" : " in " + printable(row.source), entry.detail(diff.labels));
  }
  return sentence_lines(opening(diff)) + inert_lines(text);
}

} // namespace kb
