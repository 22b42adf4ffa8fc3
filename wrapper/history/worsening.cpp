#include "history/worsening.hpp"

#include "sys/error.hpp"

namespace kb {

namespace {

Measurements taken_for(Kernel kernel, const Kernel& today) {
  kernel.symbol = today.symbol;
  kernel.name = today.name;
  kernel.source = today.source;
  kernel.variant = today.variant;
  kernel.toolkit = today.toolkit;
  // Both sides are counted in the same way, so they compare even where neither figure is final.
  kernel.spills_lower_bound = false;
  kernel.provisional = false;
  return {.kernels = {std::move(kernel)}};
}

Worsenings gate_complaints(const Measurements& measurements, const Baseline& baseline,
                           const Criterion& criterion, bool with_warnings) {
  Worsenings found;
  const Verdict verdict = judge(measurements, criterion.budget, &baseline, criterion.options);
  for (const Finding& finding : verdict.findings) {
    if (finding.kind < Finding::Kind::unmatched && (finding.is_error || with_warnings)) {
      found.emplace(sprint("{} {}", finding.kind_name(), finding.topic()), finding.message);
    }
  }
  return found;
}

Reading criterion_reading(const Measurements& measurements, const Criterion& criterion) {
  const Verdict verdict = judge(measurements, criterion.budget, nullptr, criterion.options);
  const Reading reading = criterion.metric->read(measurements.kernels[0], verdict.assessments[0].occupancy);
  if (!reading.value) {
    throw Error("the kernel's {} is not known; {}", criterion.metric->name,
                criterion.metric->is_minimum() ? "give --block-size" : "try another --metric");
  }
  return reading;
}

} // namespace

Worsenings worsenings(const Kernel& good, const Kernel& now, const Kernel& today, const Criterion& criterion,
                      bool with_warnings) {
  const Measurements before = taken_for(good, today);
  const Measurements after = taken_for(now, today);
  if (const Metric* metric = criterion.metric) {
    const Change change{metric, criterion_reading(before, criterion), criterion_reading(after, criterion)};
    return metric->breaks(*change.after.value, *change.before.value)
               ? Worsenings{{std::string(metric->name), change.text()}}
               : Worsenings();
  }
  const Baseline baseline{row_of(before.kernels[0])};
  Worsenings found = gate_complaints(after, baseline, criterion, with_warnings);
  for (const auto& [key, message] : gate_complaints(before, baseline, criterion, with_warnings)) {
    found.erase(key);
  }
  return found;
}

} // namespace kb
