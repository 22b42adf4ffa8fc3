#include "budget/starter.hpp"

#include "model/metric.hpp"
#include "model/version.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

std::string starter_budget(const Measurements& measurements, bool strict) {
  const auto most = [&](MetricId id) {
    double value = 0;
    for (const Kernel& kernel : measurements.kernels) {
      value = std::max(value, metric(id).read(kernel, {}).value.value_or(0));
    }
    return value;
  };
  const std::string_view version = tool_version();
  const bool all_debug = std::ranges::all_of(measurements.kernels, &Kernel::debug);
  return sprint(
      R"(# Limits for this project's CUDA kernels. `kernel-budget report` shows how each one stands.
requires = ">={}"
# unmeasured = "error"       # also fail on code that has no figures, such as -rdc with no link
{}
[defaults]
max_spill_bytes = 0          # new kernels must not spill
# max_registers = {:<10} # the most that a kernel uses today
# max_shared_memory = {:<6} # the same, in bytes of static shared memory

# Rules are laid over the defaults, key by key:
# [[kernel]]
# name = "my_namespace::my_kernel"
# block_size = 256           # also proves that this launch fits
# max_registers = 64
# require = ["tensor_cores"]
# reason = "needs 4 blocks per SM"

[baseline]
file = "kernel-budget.lock"  # what each kernel is like today
hazards = "error"            # fail a kernel that starts to do something slow; or "warn", "off"
{}
excuse = ["spills"]          # kernels in it may keep their spills, but not add to them
)",
      version.substr(0, version.rfind('.')),
      all_debug ? "debug_builds = \"check\"       # the build that this was made from has -G\n" : "",
      most(MetricId::registers), most(MetricId::shared_memory),
      strict
          ? R"(registers = "any"            # fail all growth; or "costly", "step", "occupancy", 4, "5%")"
          : R"(registers = "costly"         # fail growth that costs many resident warps; or "any", "step", 4, "5%")");
}

} // namespace kb
