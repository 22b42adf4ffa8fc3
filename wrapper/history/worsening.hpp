#pragma once

#include "budget/judge.hpp"

#include <map>

namespace kb {

/// What `blame` calls worse.
struct Criterion {
  Budget budget;
  JudgeOptions options;
  const Metric* metric = nullptr; ///< Null for the gate's own judgement.
};

/// A sentence for each way in which a kernel is worse, by a key that is the same at every commit.
using Worsenings = std::map<std::string, std::string>;

/// Judges `now` as if the baseline had been accepted at `good`. Both are taken for `today`, so that its rules
/// apply whatever they were called.
Worsenings worsenings(const Kernel& good, const Kernel& now, const Kernel& today, const Criterion& criterion,
                      bool with_warnings);

} // namespace kb
