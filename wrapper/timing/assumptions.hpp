#pragma once

#include <cstdint>

// All that the model takes for granted. What a GPU was seen to do is in model/machine.hpp. To change any of
// it moves the figures of unchanged code: raise hazards::k_version.

namespace kb::timing::assumed {

// The launch, where nothing declares it.
constexpr std::int64_t k_block_threads = 256;
constexpr std::uint32_t k_usual_size = 4096;  ///< Each whole number among the arguments,
constexpr std::uint32_t k_large_size = 65536; ///< or in another guess this.
constexpr float k_float_argument = 0.75F;
constexpr std::uint32_t k_grid_extent = 4; ///< gridDim, so that a loop over the grid makes four passes.
constexpr double k_sharing_blocks = 256;   ///< How many blocks along one axis of the grid can share data.

// The data. Each word in memory is a float from 0.5 to 1.5, which its address picks.
constexpr double k_open_odds = 0.5;    ///< Of a branch on a loaded integer or on a mode.
constexpr double k_loaded_count = 64;  ///< What a loop counts to if its bound was loaded.
constexpr int k_most_real_passes = 24; ///< A loop that follows no counter ends here.
constexpr int k_deepest_recursion = 4;

constexpr double k_least_telling_bytes = 32; ///< What a warp must write for that to measure its job.

// The caches.
constexpr double k_l1_bytes = 128 * 1024;
constexpr double k_l2_share = 0.6;          ///< Of its size, what it keeps for another use.
constexpr double k_local_write_share = 0.5; ///< Of the stores to local memory, those that reach L2.
constexpr double k_constant_address = 2;    ///< Cycles for each address in a load of constants.
constexpr double k_texture_fetch = 4;
constexpr double k_generic_access = 1;
constexpr double k_own_part_in_group = 0.25; ///< Where some neighbours want the same data, and others do not.

// What the code does not show.
constexpr double k_driver_call = 2000; ///< printf or malloc, which serve all warps in turn.
constexpr double k_unseen_instructions = 8;
constexpr double k_sleep = 200;
constexpr double k_fence_stall = 12;

/// Units work side by side, so the busiest sets the pace, and the others add a little as they near it: their
/// times add up as this power.
constexpr double k_overlap_power = 3;

} // namespace kb::timing::assumed
