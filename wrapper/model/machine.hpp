#pragma once

// The one table of GPUs. docs/machine-code.md gives the source of each figure, and says how to add a row.

namespace kb {

/// What one multiprocessor (SM) can hold.
struct Limits {
  int threads = 0;
  int shared_kib = 0;
  int block_shared_kib = 0; ///< With opt-in.
  int blocks = 0;
  int barriers = 0;       ///< Zero where they never limit.
  int tensor_columns = 0; ///< Of tensor memory; zero where there is none.
};

/// The cycles of an SM that one warp's instruction takes.
struct Rates {
  double fp32 = 0;
  double half = 0;
  double fp64 = 0;
  double fp64_conversion = 0;
  double product = 0;       ///< 16x8x16 of halves, by one warp.
  double group_product = 0; ///< The same as a part of a larger one, by wgmma or tcgen05.
};

/// The GPU that stands for an architecture.
struct Board {
  double multiprocessors = 0;
  double megahertz = 0;
  double gigabytes_a_second = 0; ///< The peak of its memory.
  double l2_mib = 0;

  double l2_bytes() const { return l2_mib * 1024 * 1024; }
};

struct Machine {
  int arch = 0;
  Limits limits;
  Rates rates; ///< Zeros, as is the board, where the code cannot be decoded.
  Board board;
};

/// What an H100 measured for the rest, in cycles of an SM. It stands for all machines.
namespace measured {

constexpr double k_issue = 0.25;
constexpr double k_integer = 0.5;
constexpr double k_multiply = 0.5;
constexpr double k_wide_multiply = 1;
constexpr double k_special = 2;
constexpr double k_shuffle = 1;

constexpr double k_special_latency = 17;
constexpr double k_shuffle_latency = 26;
constexpr double k_constant_latency = 29;
constexpr double k_shared_latency = 23;
constexpr double k_l1_latency = 32;
constexpr double k_l2_latency = 283;
constexpr double k_dram_latency = 680;
constexpr double k_fence_latency = 1000;
constexpr double k_barrier_latency = 12;
constexpr double k_barrier_latency_a_warp = 2;

constexpr double k_l1_lines_a_cycle = 4;
constexpr double k_l2_read = 0.96; ///< These three are for a sector of 32 bytes.
constexpr double k_l2_write = 2.03;
constexpr double k_l2_atomic = 2.55;
constexpr double k_dram_efficiency = 0.92;
constexpr double k_atomic_turn = 2.5; ///< Of the whole GPU, for each lane at one address.
constexpr double k_shared_retry = 4;  ///< For each lane at one address, in a loop of compare-and-swap.
constexpr double k_block_start = 157;
constexpr double k_launch = 3620;
constexpr double k_cached_instructions = 3072; ///< A longer loop is fetched anew in each pass,
constexpr double k_fetched_issue = 0.36;       ///< at this pace.

} // namespace measured

/// Null if the architecture has no row.
const Limits* find_limits(int arch);

/// Of an architecture that has no row with rates, that of the newest before it, or else the oldest.
const Machine& machine_for(int arch);

} // namespace kb
