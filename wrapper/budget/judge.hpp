#pragma once

#include "budget/verdict.hpp"

namespace kb {

/// How much of a build the measurements are.
enum class Extent : std::uint8_t {
  command, ///< One compile or link: only what is sure fails, and what later steps will settle is left to
           ///< them.
  part,    ///< `--partial`
  whole,
};

struct JudgeOptions {
  Extent extent = Extent::whole;
  /// The device link is wrapped too, so a relocatable function can wait to be judged with its callers.
  bool link_follows = false;
  Figure block_size; ///< These two stand above the budget's.
  Figure dynamic_shared_memory;
  /// Whether a source of the baseline is gone from the project, so that its kernels may have moved.
  std::function<bool(const std::string&)> is_gone;
};

/// Checks normalised measurements against the budget and, unless it is null, the baseline. A pure function.
Verdict judge(const Measurements& measurements, const Budget& budget, const Baseline* baseline,
              const JudgeOptions& options);

} // namespace kb
