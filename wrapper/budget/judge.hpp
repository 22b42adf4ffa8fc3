#pragma once

#include "baseline/coverage.hpp"
#include "budget/verdict.hpp"

namespace kb {

constexpr std::string_view k_give_kernels =
    "give a build that ran through kernel-budget, a binary, a wheel, "
    "a cache of Triton's or CuPy's, or a log of a build with -Xptxas -v";

struct JudgeOptions {
  Completeness completeness = Completeness::whole_build;
  /// The device link is wrapped too, so a relocatable function can wait to be judged with its callers.
  bool link_follows = false;
  Figure block_size; ///< These two stand above the budget's.
  Figure dynamic_shared_memory;
  SourceNames gone_sources; ///< From gone_sources().
  std::span<const std::string>
      other_names;               ///< Of kernels that are not shown, but that labels must differ from.
  bool may_lack_members = false; ///< See CoverageOptions.
  /// The baseline is that of these sources alone, so an empty one says that their kernels are new.
  bool has_partial_baseline = false;
};

inline CoverageOptions coverage_of(const JudgeOptions& options, const Budget& budget) {
  return {options.completeness, budget.check_debug_builds, options.gone_sources, options.may_lack_members};
}

/// Checks normalised measurements against the budget and, unless it is null, the baseline. A pure function.
Verdict judge(const Measurements& measurements, const Budget& budget, const Baseline* baseline,
              const JudgeOptions& options);

} // namespace kb
