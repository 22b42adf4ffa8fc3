#pragma once

#include "budget/verdict.hpp"

namespace kb {

constexpr double k_default_slowdown = 0.05;

/// A kernel or a kind of transfer on both sides, with all that is known of it but its time.
struct WorkPair {
  std::string old_name; ///< Its key in Work. Empty if it is new,
  std::string new_name; ///< or gone.
  std::string label;
  std::string pattern; ///< Names it on a command line.
  bool is_transfer = false;
  /// The share by which it may slow down. Empty if the budget lifts the limit.
  std::optional<double> threshold = k_default_slowdown;
  bool has_own_threshold = false; ///< A [[kernel]] rule gave it.
  bool fails_gate = false;        ///< For a change that `baseline accept` would end.
  std::vector<Remark> causes;     ///< Changes of its code or its launches that are known to cost time.
  std::string unexplained;        ///< What to say if it is slower with no cause.

  const std::string& name() const { return new_name.empty() ? old_name : new_name; }
};

struct WorkPairs {
  std::vector<WorkPair> pairs;
  double threshold = k_default_slowdown; ///< For the whole.
};

struct PairOptions {
  Budget budget;
  std::optional<double> threshold;    ///< Stands above that of the budget's [defaults].
  std::optional<std::string> pattern; ///< Only the kernels that match it, on either side.
};

/// Pairs the work of two profiles, as the gate would with a baseline made of `before`.
WorkPairs pair_work(const Measurements& before, const Measurements& after, const PairOptions& options);

} // namespace kb
