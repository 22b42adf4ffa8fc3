#pragma once

#include <cstdint>
#include <span>

namespace kb {

/// What one run spent on something.
struct TimeSample {
  double nanoseconds = 0;
  double variance = 0; ///< What the scatter of its launches would give the sum.
};

/// New time over old, with the bounds that it lies between.
struct TimeRatio {
  double value = 1;
  double low = 1;
  double high = 1;
};

/// The t that Student's distribution exceeds, on either side, with the chance `risk`. `freedom` is even.
double student_bound(double risk, std::int64_t freedom);

/// The chance of error that one interval may take, among `intervals` at the `look`th look, counted from one.
/// Over all intervals and any number of looks, these add up to 1%.
double risk_of_one(std::int64_t intervals, std::int64_t look);

/// The time of a usual run.
double usual_time(std::span<const TimeSample> runs);

/// Both sides have as many runs, and no time is zero. Several runs show their own noise. That of a single run
/// is estimated from its launches.
TimeRatio ratio_of(std::span<const TimeSample> before, std::span<const TimeSample> after, double risk);

} // namespace kb
