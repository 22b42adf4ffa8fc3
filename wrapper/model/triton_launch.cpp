#include "model/triton_launch.hpp"

#include "model/occupancy.hpp"

namespace kb {

std::string triton_launch_failure(const Kernel& kernel) {
  const std::optional<Demand> demand = kernel.triton ? demand_of(kernel, {}, {}) : std::nullopt;
  return demand ? launch_failure(*demand) : "";
}

} // namespace kb
