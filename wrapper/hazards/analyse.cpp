#include "hazards/rule.hpp"
#include "hazards/weights.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace kb::hazards {
namespace {

constexpr double k_recursion_depth = 8;
constexpr double k_negligible_calls = 0.01; ///< A function that runs less than this adds no cost.
constexpr double k_most_calls = 1e9;
constexpr std::size_t k_most_locations = 3;
constexpr double k_least_location_share = 0.2; ///< Of the heaviest line's cost.

/// The functions that the first one reaches, each before those that it calls unless they call it back.
std::vector<Index> callers_first(const sass::Code& code) {
  std::vector<Index> finished;
  std::vector<bool> seen(code.functions.size());
  std::vector<std::pair<Index, std::size_t>> path = {{0, 0}}; // Each with its next call.
  seen[0] = true;
  while (!path.empty()) {
    const auto [function, next] = path.back();
    const auto& calls = code.functions[function].calls;
    if (next == calls.size()) {
      finished.push_back(function);
      path.pop_back();
      continue;
    }
    path.back().second += 1;
    if (const Index callee = calls[next].callee; callee < seen.size() && !seen[callee]) {
      seen[callee] = true;
      path.emplace_back(callee, 0);
    }
  }
  std::ranges::reverse(finished);
  return finished;
}

struct Survey {
  Cost total;
  std::vector<Tally> tallies;      ///< For each rule.
  std::vector<Tally> cold_tallies; ///< The same, in the functions that add no cost.
};

/// The 64-bit division is charged where it is called, so no rule looks inside it.
bool is_counted_by_caller(const sass::Function& function) {
  return kind_of({.name = function.name}) == Callee::division;
}

void apply_rules(const Profile& profile, std::vector<Tally>& tallies) {
  for (std::size_t rule = 0; rule < rules().size(); ++rule) {
    rules()[rule]->find(profile, tallies[rule]);
  }
}

Survey survey(const sass::Code& code, std::span<const Index> order) {
  Survey result = {.total = k_warp_launch,
                   .tallies = std::vector<Tally>(rules().size()),
                   .cold_tallies = std::vector<Tally>(rules().size())};
  std::vector<double> calls(code.functions.size());
  std::vector<bool> done(code.functions.size());
  calls[0] = 1;
  for (const Index index : order) {
    const sass::Function& function = code.functions[index];
    done[index] = true;
    if (calls[index] < k_negligible_calls) {
      if (kind_of({.name = function.name}) == Callee::user) {
        apply_rules(make_profile(code, index, 1), result.cold_tallies);
      }
      continue;
    }
    const auto calls_back = [&](const sass::Call& call) {
      return call.callee < done.size() && done[call.callee] && calls[call.callee] >= k_negligible_calls;
    };
    const bool is_recursive = std::ranges::any_of(function.calls, calls_back);
    Profile profile = make_profile(
        code, index, std::min(calls[index] * (is_recursive ? k_recursion_depth : 1), k_most_calls));
    profile.is_recursive = is_recursive;
    for (const Site& site : profile.sites) {
      result.total += site.cost;
    }
    for (const sass::Call& call : function.calls) {
      if (call.callee < done.size() && !done[call.callee] && profile.site_of[call.instruction] != k_none) {
        calls[call.callee] += profile.sites[profile.site_of[call.instruction]].runs;
      }
    }
    if (!is_counted_by_caller(function)) {
      apply_rules(profile, result.tallies);
    }
  }
  return result;
}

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

} // namespace

std::optional<Hazards> analyse(const sass::Code& code) {
  if (code.functions.empty()) {
    return std::nullopt;
  }
  const std::vector<Index> order = callers_first(code);
  const auto is_readable = [&](Index index) {
    return code.functions[index].understood && !code.functions[index].instructions.empty();
  };
  if (!std::ranges::all_of(order, is_readable)) {
    return std::nullopt;
  }
  const auto [total, tallies, cold_tallies] = survey(code, order);
  const std::vector<int> weights = weigh(total, tallies);
  Hazards hazards = {.summary = {.version = k_version, .cost = rounded_cost(total)}};
  std::vector<std::size_t> present;
  for (std::size_t rule = 0; rule < weights.size(); ++rule) {
    const Tally& tally = tallies[rule].is_only_cold ? cold_tallies[rule] : tallies[rule];
    if (weights[rule] > 0) {
      present.push_back(rule);
    } else if (causes()[rule].kind == Kind::hazard && !tally.is_only_cold) {
      hazards.light.push_back(describe(code, causes()[rule], 0, tally));
    }
  }
  std::ranges::sort(present, {},
                    [&](std::size_t rule) { return std::tuple(causes()[rule].kind, -weights[rule], rule); });
  for (const std::size_t rule : present) {
    hazards.found.push_back(describe(code, causes()[rule], weights[rule], tallies[rule]));
    hazards.summary.entries.push_back({hazards.found.back().cause, weights[rule]});
  }
  std::ranges::sort(hazards.summary.entries, {}, &HazardSummary::Entry::cause);
  hazards.calls_pointer = std::ranges::any_of(order, [&](Index index) {
    return std::ranges::count(code.functions[index].calls, Callee::pointer, kind_of) > 0;
  });
  return hazards;
}

} // namespace kb::hazards
