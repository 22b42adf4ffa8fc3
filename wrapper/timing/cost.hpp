#pragma once

#include "model/machine.hpp"
#include "sass/instruction.hpp"

namespace kb::timing {

/// The cycles for which one warp's work occupies each part of a multiprocessor.
struct Cost {
  double issue = 0; ///< The four schedulers, with the float unit behind them.
  double integer = 0;
  double multiply = 0; ///< Of integers.
  double fp64 = 0;
  double special = 0;
  double tensor = 0;
  double l1 = 0; ///< The load and store unit, with shared memory and the first cache.
  double l2 = 0;
  double dram = 0;
  double waiting = 0; ///< The warp's life, shared among the resident warps.
  double launch = 0;  ///< Its part in starting the block.
  double stall = 0;   ///< Contention and fences, which no other work overlaps.

  /// All parts together.
  double cycles() const;
  /// The parts added up, which ranks places of one kind.
  double sum() const;
  /// Without what memory and the caches beyond the first do.
  Cost on_chip() const { return {issue, integer, multiply, fp64, special, tensor, l1}; }
};

struct Unit {
  std::string_view name;
  double Cost::*part;
};

constexpr auto k_units = std::to_array<Unit>({
    {"instruction issue", &Cost::issue},
    {"integer arithmetic", &Cost::integer},
    {"integer multiplication", &Cost::multiply},
    {"double precision", &Cost::fp64},
    {"the special function unit", &Cost::special},
    {"the tensor cores", &Cost::tensor},
    {"shared memory and the L1 cache", &Cost::l1},
    {"the L2 cache", &Cost::l2},
    {"memory bandwidth", &Cost::dram},
    {"waiting", &Cost::waiting},
    {"starting blocks", &Cost::launch},
    {"contention", &Cost::stall},
});

const Unit& busiest_unit(const Cost& cost);

constexpr Cost& operator+=(Cost& one, const Cost& other) {
  for (const Unit& unit : k_units) {
    one.*unit.part += other.*unit.part;
  }
  return one;
}

constexpr Cost operator+(Cost one, const Cost& other) {
  return one += other;
}

constexpr Cost operator*(Cost cost, double factor) {
  for (const Unit& unit : k_units) {
    cost.*unit.part *= factor;
  }
  return cost;
}

/// By how much each part of `cost` is above that of `floor`, if at all.
constexpr Cost excess(Cost cost, const Cost& floor) {
  for (const Unit& unit : k_units) {
    cost.*unit.part = cost.*unit.part > floor.*unit.part ? cost.*unit.part - floor.*unit.part : 0;
  }
  return cost;
}

/// So many instructions of the cheapest kind.
constexpr Cost slots(double count) {
  return {.issue = count * measured::k_issue};
}

/// So many on integers, which the compiler spreads over two units.
constexpr Cost integer_slots(double count) {
  return {.issue = count * measured::k_issue,
          .integer = count * measured::k_integer / 2,
          .multiply = count * measured::k_multiply / 2};
}

/// What one instruction of the usual size costs on that pipe.
Cost cost_on(sass::Pipe pipe, const Rates& rates);

/// The cycles until such an instruction announces its result.
double latency_on(sass::Pipe pipe, const Rates& rates);

} // namespace kb::timing
