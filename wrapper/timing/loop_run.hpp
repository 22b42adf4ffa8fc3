#pragma once

#include "timing/stepper.hpp"

// A loop is not run in full. Two passes show how its counter moves, the second then stands for all that
// follow but the last, and the registers are moved on to that one.

namespace kb::timing {

class LoopRun {
public:
  /// `number` counts through all the functions.
  LoopRun(const Outline& outline, Index number, Stepper& stepper, bool runs_once);

  void begin_pass(const std::optional<Path>& path);
  /// Called at each branch that may leave. Returns the lanes that do.
  Mask leave(Index site, const Predicate& leaves, const Path& path);
  /// `path` is at the loop's top again. Returns whether it goes round once more.
  bool end_pass(Path& path, int most_passes);
  void end();

private:
  struct Exit {
    Index site = 0;
    Words gaps{}; ///< Between the counter and its bound, in the pass before.
  };

  bool is_stepped(const Value& value) const;
  void count_passes(Index site, const Predicate& leaves, Mask staying);
  void skip_passes(Path& path, double count);

  const Outline& m_outline;
  const LoopOutline& m_loop;
  Stepper& m_stepper;
  LoopNotes& m_notes;

  int m_pass = 0;
  double m_skipped = 0;
  bool m_is_last_pass = false;
  std::vector<Exit> m_exits;
  std::optional<double> m_passes_left; ///< After this one, by the exit that comes first.
  Index m_first_exit = k_none;
  float m_lanes_staying = 1;

  // At the top of this pass.
  std::vector<Value> m_values;
  Mask m_lanes = 0;
  std::size_t m_first_step = 0;
  std::size_t m_first_touch = 0;
  double m_inflow = 0;
};

} // namespace kb::timing
