#include "report/screens/explain_changes.hpp"

#include "hazards/held_text.hpp"
#include "report/screens/explain.hpp"
#include "report/screens/source_text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_most_changed_rows = 6;
constexpr std::size_t k_most_excerpted_changes = 3;

std::string changed_reading(const Metric& metric, const Reading& reading) {
  return metric.show(reading.value.value_or(0)) + (reading.at_least ? "+" : "");
}

void write_changed_figures(Page& page, const KernelChanges& changes) {
  if (changes.figures.empty()) {
    page.paragraph("The figures are the same.");
    return;
  }
  page.line(sprint("  {:<14}{:>8}{:>8}", "", "before", "now"), Page::Ink::faint);
  for (const auto& [metric, before, after] : changes.figures) {
    page.line(sprint("  {:<14}{:>8}{:>8}", metric->label, changed_reading(*metric, before),
                     changed_reading(*metric, after)));
  }
}

std::string held_change_text(const HeldChange& change, const Context& context) {
  if (!change.what.line) {
    return describe_held(change.what);
  }
  return sprint("from {}{}, {}", change.is_gone ? "a line that is gone, once " : "",
                place_text(*change.what.line, context), describe_held(change.what));
}

void write_changed_excerpt(Page& page, const KernelChanges& changes, const KernelStudy& after,
                           const Context& context) {
  std::vector<Location> places;
  for (const HeldChange& change : changes.held) {
    if (change.what.line && !change.is_gone && places.size() < k_most_excerpted_changes) {
      places.push_back(*change.what.line);
    }
  }
  if (after.peak && after.peak->line) {
    places.push_back(*after.peak->line);
  }
  std::vector<sass::LineLiveness> earlier;
  earlier.reserve(changes.earlier_live.size());
  for (const auto& [line, live] : changes.earlier_live) {
    earlier.push_back({line, live});
  }
  const Margin margins[] = {live_margin("live before", earlier, after),
                            live_margin("now", after.live, after)};
  write_excerpt(page, after, places, margins, context);
}

void write_held_changes(Page& page, const KernelChanges& changes, const Context& context) {
  if (changes.held.empty()) {
    page.paragraph(changes.by_line ? "Each line holds as many as before."
                                   : "They are of the same kinds as before.");
    return;
  }
  page.line("  before    now", Page::Ink::faint);
  const std::size_t shown = std::min(changes.held.size(), k_most_changed_rows);
  for (const HeldChange& change : std::span(changes.held).first(shown)) {
    page.hanging(sprint("  {:>6} {:>6}  ", change.before, change.after), held_change_text(change, context));
  }
  if (shown < changes.held.size()) {
    page.paragraph(sprint("and {} more, which changed less", changes.held.size() - shown));
  }
}

std::string count_change_text(int before, int after) {
  return before == after ? std::to_string(after) : sprint("{} -> {}", before, after);
}

void write_mix_changes(Page& page, const KernelChanges& changes) {
  page.heading("Instructions");
  if (changes.mix.empty()) {
    page.paragraph("There are as many of each class as before.");
    return;
  }
  page.line(sprint("  {:<16}{:>14}{:>16}", "", "in loops", "outside loops"), Page::Ink::faint);
  for (const MixChange& change : changes.mix) {
    page.line(sprint("  {:<16}{:>14}{:>16}", sass::name_of(change.category),
                     count_change_text(change.in_loops_before, change.in_loops_after),
                     count_change_text(change.outside_before, change.outside_after)));
  }
}

/// What is lost has lines only in the earlier build, which would mislead beside the later one's.
std::string hazard_change_text(const hazards::Change& change, const Hazards& now, const Context& context) {
  constexpr std::string_view verbs[] = {"gained", "more", "less", "lost"};
  const Hazard* found = change.how == hazards::Change::How::lost ? nullptr : now.find(change.cause->key);
  return sprint("{} {}", verbs[static_cast<std::size_t>(change.how)],
                found == nullptr ? std::string(change.cause->title)
                                 : hazard_text(*change.cause, *found, context));
}

void write_hazard_changes(Page& page, const hazards::Changes& changes, const Hazards& now,
                          const Context& context) {
  page.heading("Hazards and assets");
  for (const hazards::Change& change : changes.worse) {
    page.bullet(sprint("Worse: {}.", hazard_change_text(change, now, context)));
    page.hanging("    ", sprint("Cure: {}.", change.cause->cure));
  }
  for (const hazards::Change& change : changes.better) {
    page.bullet(sprint("Better: {}.", hazard_change_text(change, now, context)));
  }
  if (changes.worse.empty() && changes.better.empty()) {
    page.paragraph("None changed enough to matter.");
  }
}

void write_gaps(Page& page, std::string_view which, const KernelStudy& study) {
  if (study.has_code() && !study.peak) {
    page.hanging(sprint("  {}: ", which), unknown_code_text(study));
  }
  for (const std::string& remark : study.remarks) {
    page.hanging(sprint("  {}: ", which), remark);
  }
}

} // namespace

void explain_changes(Page& page, const KernelStudy& before, const KernelStudy& after,
                     const Context& context) {
  const KernelChanges changes = compare_kernels(before, after);
  write_changed_figures(page, changes);
  if (changes.same_code) {
    page.paragraph("The machine code is the same.");
    return;
  }
  if (!before.peak || !after.peak) {
    page.heading("The machine code cannot be compared");
    write_gaps(page, "Before", before);
    write_gaps(page, "Now", after);
    return;
  }
  page.heading("Live registers at the peak: " +
               count_change_text(before.peak->registers, after.peak->registers));
  write_held_changes(page, changes, context);
  if (!before.has_lines()) {
    write_gaps(page, "Before", before);
  }
  if (changes.by_line || !after.has_lines()) {
    write_changed_excerpt(page, changes, after, context);
    write_gaps(page, "Now", after);
  } else {
    explain_live_registers(page, after, context);
  }
  write_mix_changes(page, changes);
  if (changes.hazards && after.hazards) {
    write_hazard_changes(page, *changes.hazards, *after.hazards, context);
  }
}

} // namespace kb
