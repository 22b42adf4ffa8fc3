#pragma once

#include "compare/statistics.hpp"
#include "model/kernel.hpp"

namespace kb {

/// All the launches of one kernel in a run, or its copies in one direction, or its fills.
struct WorkItem {
  TimeSample time;
  std::int64_t count = 0;
  std::int64_t bytes = 0;
};

/// What a run did. A kernel is under its work_name(), and a transfer under its kind.
using Work = std::map<std::string, WorkItem>;

/// The kernel's identity. Those that share a symbol, as a Triton kernel's variants do, are timed as one.
std::string work_name(std::string_view symbol);

Work work_of(const Run& run);

/// "blur ran 10 times, then 12"; empty if both runs did the same.
std::string difference_in_work(const Work& first, const Work& second);

/// Whether Triton's autotuner tried candidates in the run.
bool has_autotuned(const Run& run);

/// An Error unless both ran on the same model of GPU.
void require_same_gpu(const Run& before, const Run& after);

} // namespace kb
