#pragma once

#include "sass/instruction.hpp"

// The throughput model. Its unit is the cycles for which one warp's work occupies a part of a multiprocessor.

namespace kb::hazards {

struct Cost {
  double issue = 0; ///< The four schedulers, with the float and integer units behind them.
  double fp64 = 0;
  double special = 0; ///< The special function unit, which also converts.
  double tensor = 0;
  double l1 = 0; ///< The load and store unit, with shared memory and the first cache.
  double l2 = 0;
  double dram = 0;
  double waiting = 0; ///< A load's latency, shared among the resident warps.
  double launch = 0;  ///< Starting the warp.
  double stall = 0;   ///< Barriers, fences and contention, which no other work overlaps.

  /// The parts work side by side, so the busiest sets the pace, and the others add a little as they near it.
  double cycles() const;
  /// The parts added up, which ranks places of one kind.
  double sum() const { return issue + fp64 + special + tensor + l1 + l2 + dram + waiting + launch + stall; }
  /// Without what memory and the caches beyond the first do.
  Cost on_chip() const { return {issue, fp64, special, tensor, l1}; }
};

template <class Combine>
constexpr Cost part_by_part(const Cost& a, const Cost& b, const Combine& combine) {
  return {combine(a.issue, b.issue),   combine(a.fp64, b.fp64),       combine(a.special, b.special),
          combine(a.tensor, b.tensor), combine(a.l1, b.l1),           combine(a.l2, b.l2),
          combine(a.dram, b.dram),     combine(a.waiting, b.waiting), combine(a.launch, b.launch),
          combine(a.stall, b.stall)};
}

constexpr Cost operator+(const Cost& one, const Cost& other) {
  return part_by_part(one, other, [](double a, double b) { return a + b; });
}

constexpr Cost& operator+=(Cost& one, const Cost& other) {
  return one = one + other;
}

constexpr Cost operator*(const Cost& cost, double factor) {
  return part_by_part(cost, cost, [factor](double part, double) { return part * factor; });
}

/// By how much each part of `cost` is above that of `floor`, if at all.
constexpr Cost excess(const Cost& cost, const Cost& floor) {
  return part_by_part(cost, floor, [](double a, double b) { return a > b ? a - b : 0; });
}

/// One instruction of the cheapest kind.
constexpr double k_slot = 0.25;
/// The special function unit takes 16 lanes a cycle.
constexpr double k_special_cycles = 2;
/// An integer instruction: half rate, but on two units that share the work unevenly.
constexpr double k_integer_cycles = 0.35;

/// The GPU starts blocks at a fixed rate, which is all that a kernel with very little to do waits for.
constexpr Cost k_warp_launch = {.launch = 20};

/// The instructions that fit a multiprocessor's cache of 128 KiB, and what each costs in a loop that does
/// not.
constexpr std::size_t k_instruction_cache = 8192;
constexpr double k_fetch_stall = 0.12;

/// What differs between architectures, from the throughput table of the CUDA C++ Programming Guide.
struct Machine {
  double fp32 = 0;
  double fp64 = 0;
  double fp64_conversion = 0;
  double tensor = 0; ///< A 16x8x16 product of halves.
};

/// Of an architecture that has no row, that of the newest before it.
Machine machine_for(int arch);

/// What one run of the instruction costs, apart from its access to memory.
Cost cost_of(const sass::Instruction& instruction, const Machine& machine);

inline bool is_named(const sass::Instruction& instruction, std::string_view mnemonic) {
  return instruction.mnemonic == mnemonic;
}

inline bool converts_fp64(const sass::Instruction& instruction) {
  return instruction.from == sass::Type::f64 || instruction.to == sass::Type::f64;
}

} // namespace kb::hazards
