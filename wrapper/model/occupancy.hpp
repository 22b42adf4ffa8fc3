#pragma once

#include "model/kernel.hpp"

#include <string_view>

namespace kb {

/// What one block of a launch asks of a multiprocessor (SM).
struct Demand {
  int arch = 0; ///< 90 for sm_90 and sm_90a.
  std::int64_t registers = 0;
  std::int64_t static_shared = 0;
  std::int64_t dynamic_shared = 0;
  std::int64_t barriers = 0;
  std::int64_t block_size = 0;
  Figure launch_bound;
  std::int64_t tensor_columns = 0; ///< Of tensor memory. Only Triton records it.
  bool is_compiled_in = false; ///< The compiler chose the block size and the dynamic part, as Triton does.

  /// Makes this the demand of a kernel whose shared_memory figure is `bytes`.
  void set_shared_memory(std::int64_t bytes) {
    static_shared = bytes - (is_compiled_in ? dynamic_shared : 0);
  }
};

struct Occupancy {
  std::int64_t block_size = 0;
  std::int64_t blocks_per_sm = 0; ///< Zero if the launch fails.
  double percent = 0;
  /// "registers", "shared_memory", "tensor_memory", "warps", "blocks", "barriers" or "launch_bound".
  std::string_view limiter;
};

/// The nearest amount of one resource at which the number of resident blocks changes.
struct Step {
  std::int64_t amount = 0;
  std::int64_t blocks_per_sm = 0;
};

struct Steps {
  std::optional<Step> up;   ///< The largest amount below the present one that gains a block.
  std::optional<Step> down; ///< The smallest amount above it that loses one.
};

/// The demand of `kernel`, with the launch bound (else zero) standing in for an unknown block size. Empty if
/// the architecture's limits, the registers or the shared memory are unknown. The functions below need a
/// demand from here, and all but largest_block() a block size above zero. A Triton kernel has its own block
/// size and dynamic shared memory, whatever is given.
std::optional<Demand> demand_of(const Kernel& kernel, Figure block_size, Figure dynamic_shared);

/// Assumes that the program opts in to all the dynamic shared memory that the device allows.
Occupancy occupancy(const Demand& demand);
/// The largest block that launches, whatever demand.block_size is; zero if none does.
std::int64_t largest_block(const Demand& demand);
/// Why the launch fails, as a clause ("it needs ..."); empty if it works.
std::string launch_failure(const Demand& demand);
Steps register_steps(const Demand& demand);
/// The amounts are static plus dynamic shared memory.
Steps shared_memory_steps(const Demand& demand);

} // namespace kb
