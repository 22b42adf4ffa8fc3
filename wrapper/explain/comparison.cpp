#include "explain/comparison.hpp"

#include "explain/alignment.hpp"

#include <algorithm>

namespace kb {

namespace {

std::vector<FigureChange> figure_changes(const Kernel& before, const Kernel& after) {
  std::vector<FigureChange> changes;
  for (const Metric& metric : metrics()) {
    const FigureChange change{&metric, metric.read(before, {}), metric.read(after, {})};
    if (change.before.value && change.after.value && change.before != change.after) {
      changes.push_back(change);
    }
  }
  return changes;
}

int size_of_change(const HeldChange& change) {
  return std::abs(change.after - change.before);
}

HeldChange& entry_for(const sass::Held& group, bool is_gone, std::vector<HeldChange>& changes) {
  const auto same = std::ranges::find_if(changes, [&](const HeldChange& change) {
    return change.is_gone == is_gone && change.what.line == group.line && change.what.kind == group.kind &&
           change.what.span == group.span;
  });
  return same != changes.end() ? *same : changes.emplace_back(HeldChange{.what = group, .is_gone = is_gone});
}

/// Leaves out the lines that hold as many as before, even if their values are of other kinds now.
void keep_changed_lines(std::vector<HeldChange>& changes) {
  std::map<std::tuple<bool, std::string, std::int64_t>, int> growth;
  const auto growth_of = [&](const HeldChange& change, const Location& line) -> int& {
    return growth[{change.is_gone, line.file, line.line}];
  };
  for (const HeldChange& change : changes) {
    if (change.what.line) {
      growth_of(change, *change.what.line) += change.after - change.before;
    }
  }
  std::erase_if(changes, [&](const HeldChange& change) {
    return change.before == change.after || (change.what.line && growth_of(change, *change.what.line) == 0);
  });
}

/// With no alignment, lines are ignored.
std::vector<HeldChange> held_changes(const LivePeak& before, const LivePeak& after,
                                     const LineAlignment* alignment) {
  std::vector<HeldChange> changes;
  for (sass::Held group : after.held) {
    if (alignment == nullptr) {
      group.line.reset();
      group.loop.reset();
    }
    entry_for(group, false, changes).after += group.registers;
  }
  for (sass::Held group : before.held) {
    const auto line = alignment != nullptr && group.line ? alignment->after(*group.line) : std::nullopt;
    const bool is_gone = alignment != nullptr && group.line && !line;
    if (!is_gone) {
      group.line = line;
      group.loop = alignment != nullptr && group.loop ? alignment->after(*group.loop) : std::nullopt;
    }
    entry_for(group, is_gone, changes).before += group.registers;
  }
  keep_changed_lines(changes);
  std::ranges::stable_sort(changes, std::greater(), size_of_change);
  return changes;
}

std::vector<MixChange> mix_changes(const sass::Mix& before, const sass::Mix& after) {
  std::vector<MixChange> changes;
  for (std::size_t i = 0; i < sass::k_category_count; ++i) {
    if (before.in_loops[i] != after.in_loops[i] || before.outside_loops[i] != after.outside_loops[i]) {
      changes.push_back({static_cast<sass::Category>(i), before.in_loops[i], after.in_loops[i],
                         before.outside_loops[i], after.outside_loops[i]});
    }
  }
  std::ranges::stable_sort(changes, std::greater(), [](const MixChange& change) {
    return std::pair(std::abs(change.in_loops_after - change.in_loops_before),
                     std::abs(change.outside_after - change.outside_before));
  });
  return changes;
}

} // namespace

KernelChanges compare_kernels(const KernelStudy& before, const KernelStudy& after) {
  KernelChanges changes{.figures = figure_changes(before.kernel, after.kernel),
                        .same_code = before.has_code() && sass::same_code(before.code, after.code),
                        .by_line = before.has_lines() && after.has_lines()};
  if (changes.same_code || !before.peak || !after.peak) {
    return changes;
  }
  const LineAlignment alignment(before, after);
  changes.held = held_changes(*before.peak, *after.peak, changes.by_line ? &alignment : nullptr);
  for (const auto& [place, live] : before.live) {
    if (const auto line = alignment.after(place)) {
      changes.earlier_live.push_back({*line, live});
    }
  }
  changes.mix = mix_changes(sass::find_mix(before.code.functions.front()),
                            sass::find_mix(after.code.functions.front()));
  if (before.hazards && after.hazards && before.code.arch == after.code.arch) {
    changes.hazards = hazards::compare(before.hazards->summary, after.hazards->summary);
  }
  return changes;
}

} // namespace kb
