#include "hazards/advice.hpp"
#include "hazards/subject.hpp"
#include "hazards/weights.hpp"
#include "sys/hash.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace kb::hazards {
namespace {

constexpr std::size_t k_most_locations = 3;
constexpr double k_least_location_share = 0.2; ///< Of the heaviest line's cost.

std::vector<Location> heaviest_lines(const sass::Code& code, const Tally& tally) {
  std::map<std::pair<std::string_view, int>, double> by_line;
  for (const Tally::Place& place : tally.places) {
    const sass::Lines& lines = code.functions[place.function].lines;
    if (const Index frame = lines.empty() ? k_none : lines.user_frame(place.at); frame != k_none) {
      by_line[{lines.files[lines.frames[frame].file].path, lines.frames[frame].line}] += place.size;
    }
  }
  std::vector<std::pair<std::pair<std::string_view, int>, double>> ranked(by_line.begin(), by_line.end());
  std::ranges::stable_sort(ranked,
                           [](const auto& one, const auto& other) { return one.second > other.second; });
  std::vector<Location> locations;
  for (const auto& [line, size] : ranked) {
    if (locations.size() < k_most_locations && size >= k_least_location_share * ranked.front().second) {
      locations.push_back({.file = std::string(line.first), .line = line.second});
    }
  }
  return locations;
}

std::string word(const Detail& detail) {
  const std::string filling =
      detail.name.empty() ? std::to_string(std::llround(detail.number)) : std::string(detail.name);
  return replace_all(detail.text, "{}", filling);
}

Hazard describe(const sass::Code& code, const Cause& cause, int weight, const Tally& tally) {
  const Tally::Place& heaviest = *std::ranges::max_element(tally.places, {}, &Tally::Place::size);
  const sass::Function& function = code.functions[heaviest.function];
  return {.cause = std::string(cause.key),
          .weight = weight,
          .detail = word(heaviest.detail),
          .function = function.name,
          .offset = function.offset + heaviest.at * sass::k_instruction_size,
          .locations = heaviest_lines(code, tally)};
}

/// The busiest unit, with the places that load it.
Hazard describe_bound(const Profile& profile) {
  const timing::Unit& unit = timing::bound_of(profile);
  const bool is_launch = unit.part == &Cost::launch;
  Tally tally;
  for (const Site& site : profile.sites) {
    tally.add(site, {.issue = is_launch ? site.cost.sum() : site.cost.*unit.part},
              {.text = "it is bound by {}", .name = unit.name});
  }
  return describe(profile.outline->code, *find_cause(k_more_work), 0, tally);
}

void explain_time(const timing::Forecast& forecast, const Profile& profile, Hazards& hazards) {
  const sass::Code& code = profile.outline->code;
  std::vector<Tally> tallies(rules().size());
  for (std::size_t rule = 0; rule < rules().size(); ++rule) {
    rules()[rule]->find(profile, tallies[rule]);
  }
  const std::vector<int> weights = weigh(profile.totals.cost, tallies);
  std::vector<std::size_t> present;
  for (std::size_t rule = 0; rule < weights.size(); ++rule) {
    if (weights[rule] > 0) {
      present.push_back(rule);
    } else if (causes()[rule].kind == Kind::hazard && !tallies[rule].is_only_cold) {
      hazards.light.push_back(describe(code, causes()[rule], 0, tallies[rule]));
    }
  }
  std::ranges::sort(present, {},
                    [&](std::size_t rule) { return std::tuple(causes()[rule].kind, -weights[rule], rule); });
  Adviser adviser(forecast, profile);
  for (const std::size_t rule : present) {
    hazards.found.push_back(describe(code, causes()[rule], weights[rule], tallies[rule]));
    hazards.found.back().advice = adviser.advise(*rules()[rule], tallies[rule]);
    hazards.summary.entries.push_back({hazards.found.back().cause, weights[rule]});
  }
  std::ranges::sort(hazards.summary.entries, {}, &HazardSummary::Entry::cause);
  hazards.bound = describe_bound(profile);
  hazards.calls_pointer = std::ranges::any_of(profile.sites, [&](const Site& site) {
    const sass::Call* call = profile.call_of(site);
    return call != nullptr && timing::kind_of(call->name) == Callee::pointer;
  });
}

} // namespace

// Two launches that rules declare in full compare whatever their shapes. Two profiles may be of other inputs.
std::string digest_of(const KernelLaunch& launch) {
  if (launch == KernelLaunch{.cluster = launch.cluster}) {
    return "";
  }
  const auto& [x, y, z] = launch.block;
  const auto& [columns, rows, layers] = launch.grid;
  const std::string shape =
      sprint("{} {} {} {} {} {} {}", x, y, z, columns, rows, layers, launch.dynamic_shared);
  std::string job = launch.is_declared && x != 0 ? "whole" : shape;
  for (const auto& [position, value] : launch.arguments) {
    job += sprint(" {}={}", position, value);
  }
  return hash_hex(job).substr(0, k_job_digest_length) + hash_hex(shape).substr(0, k_job_digest_length);
}

std::optional<Hazards> analyse(const Kernel& kernel, const sass::Code& code, const KernelLaunch& launch) {
  if (!is_understood(code)) {
    return std::nullopt;
  }
  const Subject subject(kernel, code);
  Hazards hazards = {.summary = {.version = k_version, .launch = digest_of(launch)}};
  const bool is_known = !hazards.summary.launch.empty();
  timing::Forecast forecast = subject.forecast({}, !is_known);
  hazards.summary.guessed = forecast.estimates;
  hazards.summary.warps = std::llround(forecast.setting.resident_warps);
  if (is_known) {
    forecast = subject.forecast(launch, true);
    hazards.summary.known = forecast.estimates;
  }
  explain_time(forecast, forecast.profile.value(), hazards);
  return hazards;
}

} // namespace kb::hazards
