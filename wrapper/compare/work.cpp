#include "compare/work.hpp"

#include "model/name.hpp"
#include "sys/error.hpp"

namespace kb {

namespace {

/// In nanoseconds. A launch that happens once shows no scatter, but has this much.
constexpr double k_launch_jitter = 1500;

void add_timing(WorkItem& item, const Timing& timing) {
  const auto count = static_cast<double>(timing.count);
  item.count += timing.count;
  item.time.nanoseconds += std::max(static_cast<double>(timing.total), 1.0);
  item.time.variance += timing.squares + count * k_launch_jitter * k_launch_jitter;
}

WorkItem item_in(const Work& work, const std::string& name) {
  const auto found = work.find(name);
  return found == work.end() ? WorkItem() : found->second;
}

std::string gpu_names(const Run& run) {
  return printable(join(std::vector(run.gpus.begin(), run.gpus.end()), " and "));
}

} // namespace

std::string work_name(std::string_view symbol) {
  return identity(demangle(symbol));
}

Work work_of(const Run& run) {
  Work work;
  for (const auto& [key, kernel] : run.kernels) {
    const std::string name = work_name(key.first);
    for (const auto& [launch, timing] : kernel.launches) {
      add_timing(work[name], timing);
    }
  }
  for (const auto& [kind, transfers] : run.transfers) {
    add_timing(work[kind], transfers.timing);
    work[kind].bytes = transfers.bytes;
  }
  return work;
}

std::string difference_in_work(const Work& first, const Work& second) {
  for (const Work* work : {&first, &second}) {
    for (const auto& [name, item] : *work) {
      const WorkItem one = item_in(first, name);
      const WorkItem other = item_in(second, name);
      if (one.count != other.count) {
        return printable(
            sprint("{} ran {}, then {}", short_name(name), count_of(one.count, "time"), other.count));
      }
      if (one.bytes != other.bytes) {
        return printable(sprint("{} moved {} bytes, then {}", name, one.bytes, other.bytes));
      }
    }
  }
  return "";
}

bool has_autotuned(const Run& run) {
  return std::ranges::any_of(run.kernels, [](const auto& entry) {
    return entry.second.triton && entry.second.triton->lost_autotuning;
  });
}

void require_same_gpu(const Run& before, const Run& after) {
  if (before.gpus != after.gpus) {
    throw Error(
        "the old side ran on {} and the new on {}, so their times do not compare; run both on one model "
        "of GPU. `kernel-budget diff` compares two profiles' code and launches",
        gpu_names(before), gpu_names(after));
  }
}

} // namespace kb
