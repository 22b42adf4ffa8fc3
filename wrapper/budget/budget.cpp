#include "budget/budget.hpp"

#include <algorithm>

namespace kb {

namespace {

template <class T>
void layer_setting(Setting<T>& setting, const Setting<T>& later) {
  if (later.line != 0) {
    setting = later;
  }
}

bool any_holds(const std::vector<Condition>& conditions, const std::string& value) {
  return conditions.empty() || value.empty() ||
         std::ranges::any_of(conditions, [&](const Condition& condition) { return condition.holds(value); });
}

} // namespace

void Policy::layer(const Policy& later) {
  for (const Metric& metric : metrics()) {
    layer_setting(limits[metric.id], later.limits[metric.id]);
  }
  layer_setting(block_size, later.block_size);
  layer_setting(dynamic_shared_memory, later.dynamic_shared_memory);
  layer_setting(advisories, later.advisories);
  layer_setting(severity, later.severity);
  layer_setting(ignore, later.ignore);
}

bool Rule::covers_build(const Kernel& kernel) const {
  return any_holds(architectures, kernel.arch) && any_holds(toolkits, kernel.toolkit);
}

Rule::Fit Rule::scope_fit(const Kernel& kernel) const {
  const auto in_source = [&](const std::string& glob) { return matches_path(glob, kernel.source); };
  if (!covers_build(kernel) ||
      !(sources.empty() || kernel.source.empty() || std::ranges::any_of(sources, in_source))) {
    return Fit::no;
  }
  const bool unknown = (!sources.empty() && kernel.source.empty()) ||
                       (!architectures.empty() && kernel.arch.empty()) ||
                       (!toolkits.empty() && kernel.toolkit.empty());
  return unknown ? Fit::unknown : Fit::yes;
}

} // namespace kb
