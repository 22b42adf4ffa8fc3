#include "compare/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

// Yuen's form of the t test, on the logarithms of the times: one disturbed run in many does not widen it.

namespace kb {

namespace {

constexpr double k_whole_risk = 0.01;
constexpr std::size_t k_runs_for_each_trimmed = 8;
/// A few runs can agree by luck, so their relative deviation counts as this at least.
constexpr double k_least_deviation = 0.001;
/// Between runs on a quiet GPU, identical code differs by less than this.
constexpr double k_assumed_deviation = 0.005;
constexpr std::int64_t k_assumed_freedom = 30;

struct LogTime {
  double mean = 0;
  double variance = 0; ///< Of that mean.
  std::int64_t freedom = 0;
};

LogTime log_time_of_one(const TimeSample& run) {
  const double scatter = run.variance / (run.nanoseconds * run.nanoseconds);
  return {std::log(run.nanoseconds), scatter + k_assumed_deviation * k_assumed_deviation, k_assumed_freedom};
}

LogTime log_time(std::span<const TimeSample> runs) {
  if (runs.size() == 1) {
    return log_time_of_one(runs[0]);
  }
  std::vector<double> logs;
  for (const TimeSample& run : runs) {
    logs.push_back(std::log(run.nanoseconds));
  }
  std::ranges::sort(logs);
  const std::size_t trimmed = logs.size() / k_runs_for_each_trimmed;
  const std::vector<double> kept(logs.begin() + static_cast<std::ptrdiff_t>(trimmed),
                                 logs.end() - static_cast<std::ptrdiff_t>(trimmed));
  for (double& each : logs) {
    each = std::clamp(each, kept.front(), kept.back());
  }
  const double centre = std::reduce(logs.begin(), logs.end()) / static_cast<double>(logs.size());
  double squares = 0;
  for (const double each : logs) {
    squares += (each - centre) * (each - centre);
  }
  const auto count = static_cast<double>(kept.size());
  const double variance = std::max(squares / (count - 1), k_least_deviation * k_least_deviation);
  return {std::reduce(kept.begin(), kept.end()) / count, variance / count, std::ssize(kept) - 1};
}

/// The chance that |t| is below sqrt(freedom) * tan(angle). For an even freedom it is a finite series.
double chance_within(double angle, std::int64_t freedom) {
  const double ratio = std::cos(angle) * std::cos(angle);
  double term = std::sin(angle);
  double sum = 0;
  for (std::int64_t i = 2; i <= freedom; i += 2) {
    sum += term;
    term *= ratio * static_cast<double>(i - 1) / static_cast<double>(i);
  }
  return sum;
}

} // namespace

double student_bound(double risk, std::int64_t freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 40; ++step) {
    const double middle = (low + high) / 2;
    (1 - chance_within(middle, freedom) > risk ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(freedom)) * std::tan(low);
}

double risk_of_one(std::int64_t intervals, std::int64_t look) {
  return k_whole_risk / static_cast<double>(intervals * look * (look + 1));
}

double usual_time(std::span<const TimeSample> runs) {
  return runs[0].nanoseconds == 0 ? 0 : std::exp(log_time(runs).mean);
}

TimeRatio ratio_of(std::span<const TimeSample> before, std::span<const TimeSample> after, double risk) {
  constexpr double k_widest_margin = 20; // Keeps the bounds finite.
  const LogTime old_time = log_time(before);
  const LogTime new_time = log_time(after);
  const double bound = student_bound(risk, old_time.freedom + new_time.freedom);
  const double margin = std::min(bound * std::sqrt(old_time.variance + new_time.variance), k_widest_margin);
  const double step = new_time.mean - old_time.mean;
  return {std::exp(step), std::exp(step - margin), std::exp(step + margin)};
}

} // namespace kb
