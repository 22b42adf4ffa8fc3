#include "budget/budget.hpp"
#include "model/name.hpp"
#include "model/toolkit.hpp"

#include <algorithm>

namespace kb {

namespace {

template <class T>
void layer_setting(Setting<T>& setting, const Setting<T>& later) {
  if (later.line != 0) {
    setting = later;
  }
}

bool any_holds(const std::vector<Condition>& conditions, std::string_view value) {
  return conditions.empty() || value.empty() ||
         std::ranges::any_of(conditions, [&](const Condition& condition) { return condition.holds(value); });
}

bool has_triton_options(const Rule& rule, const Kernel& kernel) {
  return std::ranges::all_of(rule.triton_options, [&](const auto& wanted) {
    const auto& [option, conditions] = wanted;
    return kernel.triton && any_holds(conditions, std::to_string((*kernel.triton).*option->field));
  });
}

} // namespace

void Policy::layer(const Policy& later) {
  for (const Metric& metric : metrics()) {
    layer_setting(limits[metric.id], later.limits[metric.id]);
  }
  if (later.block_size.line != 0 || later.block_size_from_argument.line != 0) {
    block_size = later.block_size;
    block_size_from_argument = later.block_size_from_argument;
  }
  layer_setting(dynamic_shared_memory, later.dynamic_shared_memory);
  layer_setting(grid_size, later.grid_size);
  layer_setting(arguments, later.arguments);
  layer_setting(max_slowdown, later.max_slowdown);
  layer_setting(advisories, later.advisories);
  layer_setting(severity, later.severity);
  layer_setting(ignore, later.ignore);
  for (const auto& [cause, stance] : later.stances) {
    stances[cause] = stance;
  }
}

Setting<std::int64_t> Policy::block_size_of(const Kernel& kernel) const {
  const auto& [positions, line, reason] = block_size_from_argument;
  if (!positions) {
    return {block_size.value ? Figure(volume(*block_size.value)) : Figure(), block_size.line,
            block_size.reason};
  }
  constexpr std::int64_t k_largest_block = 1024;
  std::int64_t threads = 1;
  for (const std::int64_t position : *positions) {
    const std::int64_t factor = template_argument(kernel.name, position).value_or(0);
    if (factor < 1 || factor > k_largest_block / threads) {
      return {{}, line, reason};
    }
    threads *= factor;
  }
  return {threads, line, reason};
}

bool Policy::allows(std::string_view cause) const {
  const auto found = stances.find(cause);
  return found != stances.end() && found->second.value == Stance::allow;
}

bool Policy::has_stances() const {
  return std::ranges::any_of(stances, [](const auto& entry) { return entry.second.value != Stance::allow; });
}

bool Policy::declares_launch() const {
  return block_size.value || block_size_from_argument.value || grid_size.value || arguments.value ||
         dynamic_shared_memory.value;
}

bool Budget::has_stances() const {
  return defaults.has_stances() || std::ranges::any_of(rules, &Policy::has_stances, &Rule::policy);
}

bool Budget::has_limits() const {
  const auto limits = [](const Policy& policy) {
    const auto is_limited = [&](const Metric& metric) { return policy.limits[metric.id].value.has_value(); };
    return std::ranges::any_of(metrics(), is_limited) || policy.block_size.value ||
           policy.block_size_from_argument.value || policy.dynamic_shared_memory.value ||
           policy.advisories.value > Level::allow;
  };
  return has_stances() || unmeasured == Level::error || limits(defaults) ||
         std::ranges::any_of(rules, limits, &Rule::policy);
}

bool Rule::picks_beyond_source() const {
  return !names.empty() || !symbols.empty() || !architectures.empty() || !toolkits.empty() ||
         !triton_versions.empty() || !triton_options.empty();
}

bool Rule::covers_build(const Kernel& kernel) const {
  const bool is_for_triton = !triton_versions.empty() || !triton_options.empty();
  return (kernel.triton || !is_for_triton) && any_holds(architectures, kernel.arch) &&
         any_holds(toolkits, cuda_version_of(kernel.toolkit)) &&
         any_holds(triton_versions, triton_version_of(kernel.toolkit));
}

Rule::Fit Rule::scope_fit(const Kernel& kernel) const {
  const auto in_source = [&](const std::string& glob) { return matches_path(glob, kernel.source); };
  if (!covers_build(kernel) || !has_triton_options(*this, kernel) ||
      !(sources.empty() || kernel.source.empty() || std::ranges::any_of(sources, in_source))) {
    return Fit::no;
  }
  const bool unknown = (!sources.empty() && kernel.source.empty()) ||
                       (!architectures.empty() && kernel.arch.empty()) ||
                       (!toolkits.empty() && cuda_version_of(kernel.toolkit).empty()) ||
                       (!triton_versions.empty() && triton_version_of(kernel.toolkit).empty());
  return unknown ? Fit::unknown : Fit::yes;
}

} // namespace kb
