#pragma once

#include "explain/study.hpp"
#include "hazards/hazards.hpp"
#include "model/metric.hpp"

namespace kb {

struct FigureChange {
  const Metric* metric = nullptr;
  Reading before;
  Reading after;
};

/// The registers at the peak that are of one kind and, if both builds have lines, from one line.
struct HeldChange {
  int before = 0;
  int after = 0;
  /// Its lines are the later build's, unless `is_gone`.
  sass::Held what;
  bool is_gone = false; ///< The later build has no such line.
};

/// A line of the later build, with the most registers that were live at the line that it was before.
struct EarlierLive {
  Location line;
  int live = 0;
};

struct MixChange {
  sass::Category category = sass::Category::unknown;
  int in_loops_before = 0;
  int in_loops_after = 0;
  int outside_before = 0;
  int outside_after = 0;
};

/// What differs between two builds of a kernel. What is equal, or cannot be told, is left out.
struct KernelChanges {
  std::vector<FigureChange> figures;
  bool same_code = false;
  bool by_line = false;         ///< Both builds have lines.
  std::vector<HeldChange> held; ///< This and `mix` have the largest change first.
  std::vector<EarlierLive> earlier_live;
  std::vector<MixChange> mix;
  std::optional<hazards::Changes> hazards; ///< Empty unless both are understood and of one architecture.
};

/// Lines that only moved are no change. Either build may lack its text, its lines or its code.
KernelChanges compare_kernels(const KernelStudy& before, const KernelStudy& after);

} // namespace kb
