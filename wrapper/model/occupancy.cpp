#include "model/occupancy.hpp"

#include "model/arch.hpp"
#include "model/machine.hpp"
#include "sys/text.hpp"

#include <algorithm>

// An SM has four partitions (two on 6.0), each with its own share of the 65,536 registers. A warp lives in
// one partition and takes registers in units of 256, so counts round up to 8 a thread and warps pack per
// partition. Shared memory is handed out per block in units of 128 or 256 bytes, after a reserve for the
// system.

namespace kb {

namespace {

constexpr std::int64_t k_warp = 32;
constexpr std::int64_t k_max_block = 1024;
constexpr std::int64_t k_max_registers = 255;
constexpr std::int64_t k_register_file = 65536;
constexpr std::int64_t k_unlimited = 1 << 20;
constexpr std::int64_t k_kib = 1024;

std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

std::int64_t warps_of(const Demand& demand) {
  return round_up(demand.block_size, k_warp) / k_warp;
}

std::int64_t blocks_by_registers(const Demand& demand) {
  const std::int64_t per_warp = round_up(demand.registers * k_warp, 256);
  const std::int64_t per_block =
      demand.arch == 53 || demand.arch == 62 ? k_register_file / 2 : k_register_file;
  // The launch check rounds the warps up to four partitions even on 6.0, so that code moves freely to 6.1.
  if (demand.registers > k_max_registers || per_warp * round_up(warps_of(demand), 4) > per_block) {
    return 0;
  }
  const std::int64_t partitions = demand.arch == 60 ? 2 : 4;
  return per_warp == 0 ? k_unlimited
                       : k_register_file / partitions / per_warp * partitions / warps_of(demand);
}

std::int64_t blocks_by_shared_memory(const Demand& demand, const Limits& device) {
  const std::int64_t wanted = demand.static_shared + demand.dynamic_shared;
  if (wanted > device.block_shared_kib * k_kib) {
    return 0;
  }
  const std::int64_t taken = demand.arch >= 80 ? round_up(wanted + k_kib, 128) : round_up(wanted, 256);
  // An oversized block takes the room of the L1 cache too, and has the SM to itself.
  return taken == 0 ? k_unlimited : std::max<std::int64_t>(device.shared_kib * k_kib / taken, 1);
}

/// Zero on either side means that the resource does not limit.
std::int64_t blocks_sharing(std::int64_t available, std::int64_t per_block) {
  return available > 0 && per_block > 0 ? available / per_block : k_unlimited;
}

/// Resident blocks never rise with a resource, so both steps are found by bisection.
template <class Blocks>
Steps steps_around(std::int64_t present, std::int64_t least, std::int64_t most, const Blocks& blocks) {
  const auto first_below = [&](std::int64_t count, std::int64_t low, std::int64_t high) {
    while (low < high) {
      const std::int64_t middle = low + (high - low) / 2;
      if (blocks(middle) < count) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  };
  const std::int64_t now = blocks(present);
  Steps steps;
  if (const std::int64_t amount = first_below(now + 1, least, present) - 1; amount >= least) {
    steps.up = Step{amount, blocks(amount)};
  }
  if (const std::int64_t amount = first_below(now, present + 1, most + 1); amount <= most) {
    steps.down = Step{amount, blocks(amount)};
  }
  return steps;
}

} // namespace

std::optional<Demand> demand_of(const Kernel& kernel, Figure block_size, Figure dynamic_shared) {
  const auto arch = parse_arch(kernel.arch);
  if (!arch || find_limits(arch->number) == nullptr || !kernel.registers || !kernel.shared_memory ||
      kernel.is_function) {
    return std::nullopt;
  }
  Demand demand{.arch = arch->number,
                .registers = *kernel.registers,
                .static_shared = *kernel.shared_memory,
                .dynamic_shared = dynamic_shared.value_or(0),
                .barriers = kernel.barriers.value_or(1),
                .block_size = block_size.value_or(kernel.launch_bound.value_or(0)),
                .launch_bound = kernel.launch_bound};
  if (kernel.triton) {
    demand.is_compiled_in = true;
    demand.block_size = kernel.triton->num_warps * k_warp;
    demand.dynamic_shared = kernel.triton->shared;
    demand.tensor_columns = kernel.triton->tensor_memory;
    demand.set_shared_memory(*kernel.shared_memory);
  }
  return demand;
}

Occupancy occupancy(const Demand& demand) {
  const Limits& device = *find_limits(demand.arch);
  const std::int64_t resident_warps = device.threads / k_warp;
  // On a tie the first wins: a limit that the kernel's code cannot move is the true one.
  const std::array<std::pair<std::int64_t, std::string_view>, 7> limits{{
      {demand.block_size > k_max_block ? 0 : resident_warps / warps_of(demand), "warps"},
      {device.blocks, "blocks"},
      {demand.block_size > demand.launch_bound.value_or(k_max_block) ? 0 : k_unlimited, "launch_bound"},
      {blocks_sharing(device.tensor_columns, demand.tensor_columns), "tensor_memory"},
      {blocks_by_registers(demand), "registers"},
      {blocks_by_shared_memory(demand, device), "shared_memory"},
      {blocks_sharing(device.barriers, demand.barriers), "barriers"},
  }};
  const auto [blocks, limiter] = *std::ranges::min_element(limits, {}, [](const auto& l) { return l.first; });
  const double percent =
      100.0 * static_cast<double>(blocks * warps_of(demand)) / static_cast<double>(resident_warps);
  return {demand.block_size, blocks, percent, limiter};
}

std::int64_t largest_block(const Demand& demand) {
  Demand trial = demand;
  trial.block_size = std::min(k_max_block, demand.launch_bound.value_or(k_max_block));
  while (trial.block_size > 0 && occupancy(trial).blocks_per_sm == 0) {
    trial.block_size = round_up(trial.block_size, k_warp) - k_warp;
  }
  return trial.block_size;
}

std::string launch_failure(const Demand& demand) {
  const Occupancy result = occupancy(demand);
  if (result.blocks_per_sm > 0) {
    return "";
  }
  if (result.limiter == "shared_memory") {
    return sprint("it needs {} bytes of shared memory ({} static, {} dynamic) and a block can have {}",
                  demand.static_shared + demand.dynamic_shared, demand.static_shared, demand.dynamic_shared,
                  find_limits(demand.arch)->block_shared_kib * k_kib);
  }
  if (result.limiter == "tensor_memory") {
    return sprint("it needs {} columns of tensor memory and a block can have {}", demand.tensor_columns,
                  find_limits(demand.arch)->tensor_columns);
  }
  if (result.limiter == "launch_bound") {
    return sprint("its launch bounds allow at most {} threads", demand.launch_bound.value_or(0));
  }
  if (result.limiter == "registers") {
    const Demand registers_only{.arch = demand.arch, .registers = demand.registers};
    return sprint("its {} registers allow at most {} threads", demand.registers,
                  largest_block(registers_only));
  }
  return result.limiter == "barriers" ? sprint("it uses {} barriers", demand.barriers)
                                      : sprint("a block has at most {} threads", k_max_block);
}

Steps register_steps(const Demand& demand) {
  return steps_around(demand.registers, 1, k_max_registers, [&](std::int64_t registers) {
    Demand trial = demand;
    trial.registers = registers;
    return occupancy(trial).blocks_per_sm;
  });
}

Steps shared_memory_steps(const Demand& demand) {
  const std::int64_t most = find_limits(demand.arch)->block_shared_kib * k_kib + 1;
  return steps_around(demand.static_shared + demand.dynamic_shared, 0, most, [&](std::int64_t bytes) {
    Demand trial = demand;
    trial.static_shared = 0;
    trial.dynamic_shared = bytes;
    return occupancy(trial).blocks_per_sm;
  });
}

} // namespace kb
