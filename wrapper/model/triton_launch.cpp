#include "model/triton_launch.hpp"

#include "model/occupancy.hpp"
#include "sys/text.hpp"

namespace kb {

std::string triton_launch_failure(const Kernel& kernel) {
  constexpr std::int64_t k_tensor_memory_columns = 512;
  if (kernel.triton && kernel.triton->tensor_memory > k_tensor_memory_columns) {
    return sprint("it needs {} columns of tensor memory and a block can have {}",
                  kernel.triton->tensor_memory, k_tensor_memory_columns);
  }
  const std::optional<Demand> demand = kernel.triton ? demand_of(kernel, {}, {}) : std::nullopt;
  return demand ? launch_failure(*demand) : "";
}

} // namespace kb
