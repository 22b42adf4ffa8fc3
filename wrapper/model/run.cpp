#include "model/run.hpp"

#include "sys/text.hpp"

namespace kb {

void add_run(Run& to, const Run& from) {
  to.processes = std::min(to.processes + from.processes, k_max_figure);
  to.nanoseconds = std::min(to.nanoseconds + from.nanoseconds, Timing::k_most);
  to.gpus.insert(from.gpus.begin(), from.gpus.end());
  to.incomplete.insert(from.incomplete.begin(), from.incomplete.end());
  to.problems.insert(from.problems.begin(), from.problems.end());
  for (const auto& [kind, transfers] : from.transfers) {
    to.transfers[kind].add(transfers);
  }
  for (const auto& [key, kernel] : from.kernels) {
    const auto [place, is_new] = to.kernels.emplace(key, kernel);
    if (!is_new) {
      add_launches(place->second.launches, kernel.launches);
      place->second.is_nvidias |= kernel.is_nvidias;
      place->second.only_tried &= kernel.only_tried;
    }
  }
}

double share_of(const Timing& timing, const Run& run) {
  const std::int64_t whole = std::max({run.nanoseconds, timing.total, std::int64_t{1}});
  return 100 * static_cast<double>(timing.total) / static_cast<double>(whole);
}

std::string share_text(double percent) {
  if (percent < 0.1) {
    return "<0.1%";
  }
  return sprint("{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string time_text(double nanoseconds) {
  double amount = nanoseconds;
  for (const std::string_view unit : {"ns", "us", "ms"}) {
    if (amount < 999.5) {
      return sprint("{:.3g} {}", amount, unit);
    }
    amount /= 1000;
  }
  return sprint("{:.{}f} s", amount, amount < 10 ? 2 : 0);
}

std::string extent_text(const Extent& extent) {
  if (extent[0] == 0) {
    return "?";
  }
  if (extent[2] > 1) {
    return sprint("{}x{}x{}", extent[0], extent[1], extent[2]);
  }
  return extent[1] > 1 ? sprint("{}x{}", extent[0], extent[1]) : std::to_string(extent[0]);
}

std::string launch_text(const KernelLaunch& launch) {
  const std::string blocks = launch.grid[0] == 0        ? "blocks"
                             : volume(launch.grid) == 1 ? "1 block"
                                                        : extent_text(launch.grid) + " blocks";
  std::string text = sprint("{} of {} threads", blocks, extent_text(launch.block));
  if (volume(launch.cluster) > 1) {
    text += sprint(" in clusters of {}", extent_text(launch.cluster));
  }
  if (launch.dynamic_shared > 0) {
    text += sprint(", {} bytes of dynamic shared memory", launch.dynamic_shared);
  }
  for (const auto& [position, value] : launch.arguments) {
    text += sprint(", argument {} = {}", position, value);
  }
  return text;
}

std::vector<std::pair<KernelLaunch, Timing>> by_time(const TimedLaunches& launches) {
  std::vector<std::pair<KernelLaunch, Timing>> sorted(launches.begin(), launches.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.total; });
  return sorted;
}

} // namespace kb
