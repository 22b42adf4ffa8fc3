#include "baseline/usage.hpp"

#include "baseline/signature.hpp"
#include "model/name.hpp"
#include "model/run.hpp"
#include "sys/error.hpp"

namespace kb {

namespace {

constexpr std::size_t k_most_usual_launches = 3;
constexpr std::size_t k_most_launches_in_row = 16;
/// Parts of a kernel's time: the usual launches are enough at the first, and need no coarser terms at the
/// second.
constexpr double k_nearly_all = 0.9;
constexpr double k_most_of_it = 0.7;
/// The recorded launches may cover this much less of it than the best choice would.
constexpr double k_coverage_slack = 0.2;

enum class Detail : std::uint8_t { arguments, grid, block };

KernelLaunch with_detail(KernelLaunch launch, Detail detail) {
  if (detail != Detail::arguments) {
    launch.arguments.clear();
  }
  if (detail == Detail::block) {
    launch.grid = {};
  }
  if (volume(launch.cluster) == 1) {
    launch.cluster = {};
  }
  return launch;
}

/// What only one of them knows is no difference.
bool describes(const KernelLaunch& recorded, const KernelLaunch& seen) {
  const auto is_same_argument = [&](const auto& argument) {
    return !seen.arguments.contains(argument.first) || seen.arguments.at(argument.first) == argument.second;
  };
  const bool is_same_grid = recorded.grid == seen.grid || recorded.grid[0] == 0 || seen.grid[0] == 0;
  return with_detail(recorded, Detail::block) == with_detail(seen, Detail::block) && is_same_grid &&
         std::ranges::all_of(recorded.arguments, is_same_argument);
}

bool is_among(const std::vector<KernelLaunch>& recorded, const KernelLaunch& seen) {
  return std::ranges::any_of(recorded, [&](const KernelLaunch& launch) { return describes(launch, seen); });
}

/// The part of the time that went to those launches.
double covered_part(const std::vector<KernelLaunch>& recorded, const TimedLaunches& seen) {
  Timing covered;
  for (const auto& [launch, timing] : seen) {
    covered.add(is_among(recorded, launch) ? timing : Timing());
  }
  const auto whole = static_cast<double>(total_of(seen).total);
  return whole == 0 ? static_cast<double>(covered.count > 0) : static_cast<double>(covered.total) / whole;
}

std::vector<KernelLaunch> usual_launches(const TimedLaunches& seen) {
  std::vector<KernelLaunch> usual;
  for (const Detail detail : {Detail::arguments, Detail::grid, Detail::block}) {
    TimedLaunches merged;
    for (const auto& [launch, timing] : seen) {
      merged[with_detail(launch, detail)].add(timing);
    }
    usual.clear();
    for (const auto& [launch, timing] : by_time(merged)) {
      if (usual.size() < k_most_usual_launches && covered_part(usual, seen) < k_nearly_all) {
        usual.push_back(launch);
      }
    }
    if (covered_part(usual, seen) >= k_most_of_it) {
      break;
    }
  }
  return usual;
}

/// The block with the most threads, and the one with the most dynamic shared memory, unless a usual one has
/// as much.
std::vector<KernelLaunch> rare_launches(const TimedLaunches& seen, std::vector<KernelLaunch> known) {
  const std::size_t usual_count = known.size();
  using Size = std::pair<std::int64_t, std::int64_t>;
  const auto by_threads = [](const KernelLaunch& each) {
    return Size(volume(each.block), each.dynamic_shared);
  };
  const auto by_memory = [](const KernelLaunch& each) {
    return Size(each.dynamic_shared, volume(each.block));
  };
  for (const auto size_of : {+by_threads, +by_memory}) {
    const KernelLaunch& largest =
        std::ranges::max_element(seen, {}, [&](const auto& entry) { return size_of(entry.first); })->first;
    const auto is_as_large = [&](const KernelLaunch& other) {
      return size_of(other).first >= size_of(largest).first;
    };
    if (std::ranges::none_of(known, is_as_large)) {
      known.push_back({.block = largest.block, .dynamic_shared = largest.dynamic_shared});
    }
  }
  return {known.begin() + static_cast<std::ptrdiff_t>(usual_count), known.end()};
}

bool has_arguments(const Usage& usage) {
  return std::ranges::any_of(usage.launches,
                             [](const KernelLaunch& launch) { return !launch.arguments.empty(); });
}

std::int64_t rounded_share(double share, Figure earlier) {
  constexpr double k_step = 5;
  const auto before = static_cast<double>(earlier.value_or(0));
  if (earlier && std::abs(share - before) <= std::clamp(before / 2, 2.0, 2 * k_step)) {
    return *earlier;
  }
  return std::llround(share < k_step ? share : k_step * std::round(share / k_step));
}

std::string usage_launch_text(const KernelLaunch& launch) {
  std::string text = "block:" + extent_text(launch.block);
  text += launch.grid[0] == 0 ? "" : ",grid:" + extent_text(launch.grid);
  text += launch.cluster[0] == 0 ? "" : ",cluster:" + extent_text(launch.cluster);
  text += launch.dynamic_shared == 0 ? "" : sprint(",shared:{}", launch.dynamic_shared);
  for (const auto& [position, value] : launch.arguments) {
    text += sprint(",{}:{}", position, value);
  }
  return text;
}

/// False unless it is like "32x8", and within `most`.
bool parse_extent(std::string_view text, const Extent& most, Extent& extent) {
  extent = {1, 1, 1};
  std::size_t axis = 0;
  do {
    extent[axis] = consume_integer(text).value_or(0);
    if (extent[axis] < 1 || extent[axis] > most[axis]) {
      return false;
    }
  } while (++axis < extent.size() && consume(text, "x"));
  return text.empty();
}

bool parse_launch_part(std::string_view part, KernelLaunch& launch) {
  if (consume(part, "block:")) {
    return parse_extent(part, k_largest_block_extent, launch.block);
  }
  if (consume(part, "grid:")) {
    return parse_extent(part, k_largest_grid_extent, launch.grid);
  }
  if (consume(part, "cluster:")) {
    return parse_extent(part, k_largest_block_extent, launch.cluster);
  }
  if (consume(part, "shared:")) {
    launch.dynamic_shared = parse_integer(part).value_or(-1);
    return launch.dynamic_shared >= 0 && launch.dynamic_shared <= INT32_MAX;
  }
  const std::int64_t position = consume_integer(part).value_or(0);
  const Figure value = consume(part, ":") ? parse_integer(part) : Figure();
  if (!value || position < 1 || position > k_last_argument) {
    return false;
  }
  launch.arguments[static_cast<int>(position)] = *value;
  return true;
}

KernelLaunch parse_usage_launch(std::string_view text) {
  KernelLaunch launch;
  const auto is_right = [&](std::string_view part) { return parse_launch_part(part, launch); };
  if (!std::ranges::all_of(split(text, ','), is_right) || !is_possible_block(launch.block)) {
    throw Error("expected a launch such as block:32x8,grid:4096,shared:2048,4:512, but found '{}'",
                printable(text.substr(0, 60)));
  }
  return launch;
}

} // namespace

std::optional<KernelLaunch> unexpected_launch(const Usage& usage, const TimedLaunches& seen) {
  const std::vector<KernelLaunch> usual = usual_launches(seen);
  const double best = covered_part(usual, seen);
  const double recorded = covered_part(usage.launches, seen);
  if (seen.empty() || (recorded > 0 && recorded >= best - k_coverage_slack)) {
    return std::nullopt;
  }
  for (const auto& [launch, timing] : by_time(seen)) {
    if (!is_among(usage.launches, launch)) {
      return launch;
    }
  }
  return std::nullopt;
}

Usage learn_usage(const TimedLaunches& seen, double share, const std::string& parameters,
                  const std::optional<Usage>& earlier) {
  Usage usage{.share = rounded_share(share, earlier ? earlier->share : Figure()),
              .launches = usual_launches(seen)};
  // Arguments that were forgotten are learnt again.
  if (earlier && has_arguments(*earlier) >= has_arguments(usage) && !unexpected_launch(*earlier, seen)) {
    usage.launches = earlier->launches;
  }
  usage.rare = rare_launches(seen, usage.launches);
  usage.parameters = has_arguments(usage) ? parameters : "";
  return usage;
}

std::optional<Usage> carry_usage(std::optional<Usage> usage, std::string_view old_name, std::string_view name,
                                 std::string_view parameters) {
  if (!usage) {
    return usage;
  }
  const std::string old_group = without_lambda_numbers(old_name);
  const std::string group = without_lambda_numbers(name);
  const Signature before = signature_of(old_group);
  const Signature after = signature_of(group);
  if (before.arguments != after.arguments) {
    return std::nullopt;
  }
  const bool has_other_sizes = !parameters.empty() && parameters != usage->parameters;
  if (has_arguments(*usage) && (before.parameters != after.parameters || has_other_sizes)) {
    std::vector<KernelLaunch> launches;
    for (const KernelLaunch& launch : usage->launches) {
      if (!is_among(launches, launch)) {
        launches.push_back(with_detail(launch, Detail::grid));
      }
    }
    usage->launches = std::move(launches);
    usage->parameters.clear();
  }
  return usage;
}

std::string usage_text(const Usage& usage) {
  std::string text = usage.share ? sprint(" share={}", *usage.share) : "";
  for (const KernelLaunch& launch : usage.launches) {
    text += " launch=" + usage_launch_text(launch);
  }
  for (const KernelLaunch& launch : usage.rare) {
    text += " rare_launch=" + usage_launch_text(launch);
  }
  return usage.parameters.empty() ? text : sprint("{} parameters={}", text, usage.parameters);
}

bool read_usage_fact(std::string_view key, std::string_view value, std::optional<Usage>& usage) {
  Usage read = usage.value_or(Usage());
  if (key == "share") {
    read.share = parse_integer(value);
    if (!(read.share >= 0 && read.share <= 100)) {
      throw Error("expected a share from 0 to 100, but found '{}'", printable(value.substr(0, 40)));
    }
  } else if (key == "launch" || key == "rare_launch") {
    (key == "launch" ? read.launches : read.rare).push_back(parse_usage_launch(value));
  } else if (key == "parameters" && !value.empty()) {
    read.parameters = value;
  } else {
    return false;
  }
  if (read.launches.size() + read.rare.size() > k_most_launches_in_row) {
    throw Error("the row has more than {} launches", k_most_launches_in_row);
  }
  usage = std::move(read);
  return true;
}

} // namespace kb
