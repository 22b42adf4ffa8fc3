#include "hazards/time_split.hpp"

#include "hazards/guesses.hpp"
#include "hazards/remedy.hpp"
#include "hazards/subject.hpp"

#include <algorithm>
#include <map>

namespace kb::hazards {
namespace {

constexpr double k_least_shown_use = 0.25;
constexpr std::size_t k_most_shown_units = 4;

std::vector<TimeSplit::Unit> busiest_units(const Profile& profile) {
  const Cost total = timing::cost_in_grid(*profile.outline, profile.setting, profile.totals.cost);
  std::vector<TimeSplit::Unit> units;
  units.reserve(timing::k_units.size());
  for (const timing::Unit& unit : timing::k_units) {
    units.push_back({unit.name, total.*unit.part / total.cycles()});
  }
  std::ranges::stable_sort(units, std::greater(), &TimeSplit::Unit::busy);
  const auto count =
      std::ranges::count_if(units, [](const auto& unit) { return unit.busy >= k_least_shown_use; });
  units.resize(std::clamp<std::size_t>(count, 1, k_most_shown_units));
  return units;
}

/// For each unit, the part of the time that one more cycle there would add. Work on an idle unit is free.
/// At these prices, the sites' costs add up to the whole time, but for starting the kernel and its blocks.
Cost prices_of_units(const Profile& profile) {
  const double nudge = 1e-6 * profile.totals.cost.cycles();
  const double time = timing::time_of(profile);
  Cost prices;
  for (const timing::Unit& unit : timing::k_units) {
    Cost nudged = profile.totals.cost;
    nudged.*unit.part += nudge;
    prices.*unit.part = (timing::time_of(*profile.outline, profile.setting, nudged) / time - 1) / nudge;
  }
  return prices;
}

double price_of(const Cost& cost, const Cost& prices) {
  double sum = 0;
  for (const timing::Unit& unit : timing::k_units) {
    sum += cost.*unit.part * prices.*unit.part;
  }
  return sum;
}

/// The compiler's own routines have no lines, so their time goes to those that call them.
std::vector<double> shares_of_sites(const Profile& profile) {
  const std::vector<sass::Function>& functions = profile.outline->code.functions;
  const Cost prices = prices_of_units(profile);
  std::vector<double> in_routine(functions.size());
  std::vector<double> calls(functions.size());
  const auto routine_called_by = [&](const Site& site) {
    const sass::Call* call = profile.call_of(site);
    return call != nullptr && call->callee != k_none && functions[call->callee].internal ? call->callee
                                                                                         : k_none;
  };
  for (const Site& site : profile.sites) {
    in_routine[site.function] += price_of(site.cost, prices);
    if (const Index routine = routine_called_by(site); routine != k_none) {
      calls[routine] += site.runs;
    }
  }
  std::vector<double> shares;
  for (const Site& site : profile.sites) {
    const Index routine = routine_called_by(site);
    const double own = profile.function_of(site).internal ? 0 : price_of(site.cost, prices);
    shares.push_back(own + (routine == k_none ? 0 : in_routine[routine] * site.runs / calls[routine]));
  }
  return shares;
}

std::vector<TimeSplit::Line> shares_of_lines(const Profile& profile) {
  const std::vector<double> shares = shares_of_sites(profile);
  std::map<std::pair<std::string, std::int64_t>, double> by_line;
  for (std::size_t place = 0; place < shares.size(); ++place) {
    const Site& site = profile.sites[place];
    const sass::Function& function = profile.function_of(site);
    const auto line = function.internal ? std::nullopt : function.lines.user_line(site.at);
    if (line && !timing::is_faint(shares[place])) {
      by_line[{line->file, line->line}] += shares[place];
    }
  }
  std::vector<TimeSplit::Line> lines;
  lines.reserve(by_line.size());
  for (const auto& [line, share] : by_line) {
    lines.push_back({{line.first, line.second}, share});
  }
  std::ranges::stable_sort(lines, std::greater(), &TimeSplit::Line::share);
  return lines;
}

} // namespace

std::optional<TimeSplit> split_time(const Kernel& kernel, const sass::Code& code,
                                    const KernelLaunch& launch) {
  if (!is_understood(code)) {
    return std::nullopt;
  }
  const Subject subject(kernel, code);
  const timing::Forecast forecast = subject.forecast(launch, true);
  const Profile& profile = forecast.profile.value();
  TimeSplit split = {.launch = launch,
                     .units = busiest_units(profile),
                     .lines = shares_of_lines(profile),
                     .remedy = remedy_for_bound(profile)};
  split.launch.block = profile.setting.block;
  for (const auto& [guess, setting] : forecast.other_settings) {
    const std::string_view unit =
        timing::bound_of(timing::profile_under(subject.outline, forecast.demand, setting)).name;
    if (unit != split.units[0].name &&
        (guess != Guess::tall_block || may_have_tall_block(forecast.estimates))) {
      split.others.push_back({guess, unit});
    }
  }
  return split;
}

} // namespace kb::hazards
