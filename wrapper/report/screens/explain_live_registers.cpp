#include "hazards/held_text.hpp"
#include "report/screens/explain.hpp"
#include "report/screens/source_text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_most_held_rows = 4;
/// A group has a row of its own if it is at least this part of the peak.
constexpr int k_held_row_share = 16;

std::span<const sass::Held> main_groups(const LivePeak& peak) {
  const auto count = std::ranges::count_if(peak.held, [&](const sass::Held& group) {
    return group.registers > 1 && group.registers * k_held_row_share >= peak.registers;
  });
  const std::size_t least = peak.held.empty() || peak.held.front().registers == 1 ? 0 : 1;
  return std::span(peak.held).first(std::clamp(static_cast<std::size_t>(count), least, k_most_held_rows));
}

std::string kind_count_text(sass::Held::Kind kind, int count) {
  using enum sass::Held::Kind;
  switch (kind) {
  case loaded:
  case computed:
    return sprint("{} {}", count, sass::name_of(kind));
  case address:
    return sprint("{} for addresses", count);
  case stack_pointer:
    return "the stack pointer";
  case callee:
    return sprint("{} for a callee", count);
  default:
    return count_of(count, sass::name_of(kind));
  }
}

void write_other_groups(Page& page, std::span<const sass::Held> groups, bool are_all) {
  std::map<sass::Held::Kind, int> by_kind;
  int total = 0;
  for (const sass::Held& group : groups) {
    by_kind[group.kind] += group.registers;
    total += group.registers;
  }
  std::vector<std::string> parts;
  parts.reserve(by_kind.size());
  for (const auto& [kind, count] : by_kind) {
    parts.push_back(kind_count_text(kind, count));
  }
  if (total > 0) {
    page.hanging(sprint("  {:>5} ", total), sprint("{}: {}", are_all ? "in all" : "more", join(parts, ", ")));
  }
}

std::string peak_text(const LivePeak& peak, const Context& context) {
  std::string text = sprint("{} live at the peak", peak.registers);
  if (peak.line && peak.line != peak.loop) {
    text += ", at " + place_text(*peak.line, context);
  }
  if (peak.loop && peak.line && peak.line != peak.loop && peak.loop->file == peak.line->file) {
    return sprint("{} in the loop at {}", text, peak.loop->line);
  }
  return text + (peak.loop      ? ", in the loop at " + place_text(*peak.loop, context)
                 : peak.in_loop ? ", in a loop"
                                : "");
}

void write_peak(Page& page, const KernelStudy& study, const LivePeak& peak, const Context& context) {
  page.paragraph(peak_text(peak, context) + ":");
  std::vector<Location> places;
  const std::span<const sass::Held> groups = main_groups(peak);
  for (const sass::Held& group : groups) {
    page.hanging(sprint("  {:>5} ", group.registers),
                 (group.line ? sprint("from {}, ", place_text(*group.line, context)) : "") +
                     describe_held(group));
    if (group.line) {
      places.push_back(*group.line);
    }
  }
  write_other_groups(page, std::span(peak.held).subspan(groups.size()), groups.empty());
  if (spill_total(study.kernel) > 0 || !study.shared_spills.empty()) {
    page.paragraph("Values that are spilled at that point come on top.");
  }
  if (peak.has_unseen_callee) {
    page.paragraph("It calls code by pointer or in another file, whose registers are not counted.");
  }
  if (const std::int64_t spare = spare_registers(study); spare > 0) {
    page.paragraph(sprint("ptxas took {} more than this needs, so a cap down to {} should cost no spills.",
                          spare, study.kernel.registers.value_or(0) - spare));
  }
  for (const auto& place : {peak.line, peak.loop}) {
    if (place) {
      places.push_back(*place);
    }
  }
  const Margin margins[] = {live_margin("live", study.live, study)};
  write_excerpt(page, study, places, margins, context);
}

} // namespace

std::string unknown_code_text(const KernelStudy& study) {
  return sprint("Cannot tell: some of this code for {} is not known to this version of kernel-budget.",
                study.kernel.arch);
}

void explain_live_registers(Page& page, const KernelStudy& study, const Context& context) {
  page.heading("What holds the registers");
  if (study.peak) {
    write_peak(page, study, *study.peak, context);
  } else if (study.has_code()) {
    page.paragraph(unknown_code_text(study));
  }
  for (const std::string& remark : study.remarks) {
    page.paragraph(remark);
  }
}

} // namespace kb
