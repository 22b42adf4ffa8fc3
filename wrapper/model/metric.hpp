#pragma once

#include "model/occupancy.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace kb {

/// A value of a metric, or a limit on it. Only occupancy is ever fractional.
using Amount = std::optional<double>;

struct Reading {
  Amount value;
  bool at_least = false; ///< A part is unknown, so the true value may be higher.

  Amount exact() const { return at_least ? Amount() : value; }
  bool operator==(const Reading&) const = default;
};

/// The larger of two readings. It is exact only if both are; of two unknowns nothing is known.
inline Reading worse_of(const Reading& a, const Reading& b) {
  const Amount value = std::max(a.value, b.value);
  return {value, value.has_value() && !(a.exact() && b.exact())};
}

/// In the order of k_metrics.
enum class MetricId : std::uint8_t {
  registers,
  spill_bytes,
  spill_stores,
  spill_loads,
  stack,
  shared_memory,
  constant_memory,
  barriers,
  code_size,
  occupancy,
  blocks_per_sm,
};

enum class Unit : std::uint8_t { count, bytes, percent };

enum class Better : std::uint8_t { lower, higher };

/// When `explain` lists a metric.
enum class Listed : std::uint8_t { always, if_used, if_limited };

using MaybeOccupancy = std::optional<Occupancy>;

/// A row of the one table behind the budget keys, the checks, the baseline, the stored figures, the report's
/// columns and `explain`.
struct Metric {
  MetricId id;
  std::string_view name;    ///< "registers"
  std::string_view key;     ///< "max_registers"
  std::string_view heading; ///< For a narrow column.
  std::string_view label;   ///< For a row of `explain`,
  std::string_view meaning; ///< and beside it.
  std::string_view phrase;  ///< What a kernel does, with "{}" for the value.
  std::string_view help;
  Unit unit = Unit::count;
  Better better = Better::lower;
  Listed listed = Listed::if_used;
  bool is_spill = false;
  bool ratcheted = false; ///< The baseline always holds it, and fails its growth.
  /// The figure itself, which is then stored under `name`, merged and taken from a binary; or else
  Figure Kernel::*field = nullptr;
  /// how it follows from other figures.
  Reading (*derive)(const Kernel&, const MaybeOccupancy&) = nullptr;

  Reading read(const Kernel& kernel, const MaybeOccupancy& occupancy) const {
    return field != nullptr ? Reading{kernel.*field} : derive(kernel, occupancy);
  }
  bool is_minimum() const { return better == Better::higher; }
  bool breaks(double value, double limit) const { return is_minimum() ? value < limit : value > limit; }
  /// "uses 176 registers"
  std::string describe(const Reading& reading) const;
  /// "168", "50%"
  std::string show(double amount) const;
};

Reading derive_spill_bytes(const Kernel& kernel, const MaybeOccupancy&);
Reading derive_spill_stores(const Kernel& kernel, const MaybeOccupancy&);
Reading derive_spill_loads(const Kernel& kernel, const MaybeOccupancy&);
Reading derive_stack(const Kernel& kernel, const MaybeOccupancy&);
Reading derive_constant_memory(const Kernel& kernel, const MaybeOccupancy&);
Reading derive_occupancy(const Kernel&, const MaybeOccupancy& occupancy);
Reading derive_blocks_per_sm(const Kernel&, const MaybeOccupancy& occupancy);

inline constexpr Metric k_metrics[] = {
    {.id = MetricId::registers,
     .name = "registers",
     .key = "max_registers",
     .heading = "regs",
     .label = "registers",
     .meaning = "per thread; the fastest storage",
     .phrase = "uses {} registers",
     .help = "Registers per thread.",
     .listed = Listed::always,
     .ratcheted = true,
     .field = &Kernel::registers},
    {.id = MetricId::spill_bytes,
     .name = "spill_bytes",
     .key = "max_spill_bytes",
     .heading = "spills",
     .label = "spills",
     .meaning = "bytes moved to and from memory for want of registers",
     .phrase = "spills {} bytes",
     .help = "Spill stores plus spill loads, with those of the functions that the kernel calls.",
     .unit = Unit::bytes,
     .listed = Listed::always,
     .is_spill = true,
     .derive = derive_spill_bytes},
    {.id = MetricId::spill_stores,
     .name = "spill_stores",
     .key = "max_spill_stores",
     .heading = "stores",
     .label = "spill stores",
     .meaning = "the part that is written",
     .phrase = "has {} bytes of spill stores",
     .help = "Spill stores, with those of the functions that the kernel calls.",
     .unit = Unit::bytes,
     .is_spill = true,
     .ratcheted = true,
     .derive = derive_spill_stores},
    {.id = MetricId::spill_loads,
     .name = "spill_loads",
     .key = "max_spill_loads",
     .heading = "loads",
     .label = "spill loads",
     .meaning = "the part that is read back",
     .phrase = "has {} bytes of spill loads",
     .help = "Spill loads, with those of the functions that the kernel calls.",
     .unit = Unit::bytes,
     .is_spill = true,
     .ratcheted = true,
     .derive = derive_spill_loads},
    {.id = MetricId::stack,
     .name = "stack",
     .key = "max_stack",
     .heading = "stack",
     .label = "stack",
     .meaning = "bytes of slow local memory per thread",
     .phrase = "uses {} bytes of stack",
     .help = "Cumulative stack per thread (lmem in old logs).",
     .unit = Unit::bytes,
     .listed = Listed::always,
     .ratcheted = true,
     .derive = derive_stack},
    {.id = MetricId::shared_memory,
     .name = "shared_memory",
     .key = "max_shared_memory",
     .heading = "shared",
     .label = "shared memory",
     .meaning = "static bytes per block, without the dynamic part",
     .phrase = "uses {} bytes of shared memory",
     .help = "Static shared memory per block.",
     .unit = Unit::bytes,
     .listed = Listed::always,
     .ratcheted = true,
     .field = &Kernel::shared_memory},
    {.id = MetricId::constant_memory,
     .name = "constant_memory",
     .key = "max_constant_memory",
     .heading = "const",
     .label = "constants",
     .meaning = "bytes in constant banks other than 0",
     .phrase = "uses {} bytes of constant memory",
     .help = "The kernel's constant banks, without bank 0 (the arguments).",
     .unit = Unit::bytes,
     .derive = derive_constant_memory},
    {.id = MetricId::barriers,
     .name = "barriers",
     .key = "max_barriers",
     .heading = "barriers",
     .label = "barriers",
     .meaning = "for __syncthreads() and named barriers",
     .phrase = "uses {} barriers",
     .help = "Barriers per block.",
     .field = &Kernel::barriers},
    {.id = MetricId::code_size,
     .name = "code_size",
     .key = "max_code_size",
     .heading = "code",
     .label = "code size",
     .meaning = "bytes of machine code",
     .phrase = "has {} bytes of code",
     .help = "Bytes of machine code.",
     .unit = Unit::bytes,
     .listed = Listed::if_limited,
     .field = &Kernel::code_size},
    {.id = MetricId::occupancy,
     .name = "occupancy",
     .key = "min_occupancy",
     .heading = "occupancy",
     .label = "occupancy",
     .meaning = "resident threads, of all that a multiprocessor holds",
     .phrase = "reaches {} occupancy",
     .help = "Resident warps, in per cent of what a multiprocessor can hold.",
     .unit = Unit::percent,
     .better = Better::higher,
     .listed = Listed::if_limited,
     .derive = derive_occupancy},
    {.id = MetricId::blocks_per_sm,
     .name = "blocks_per_sm",
     .key = "min_blocks_per_sm",
     .heading = "blocks",
     .label = "blocks per SM",
     .meaning = "resident at once on a multiprocessor",
     .phrase = "fits {} blocks per SM",
     .help = "Resident blocks per multiprocessor.",
     .better = Better::higher,
     .listed = Listed::if_limited,
     .derive = derive_blocks_per_sm},
};

constexpr std::span<const Metric> metrics() {
  return k_metrics;
}

constexpr const Metric& metric(MetricId id) {
  return k_metrics[static_cast<std::size_t>(id)];
}

static_assert(std::ranges::all_of(k_metrics, [](const Metric& row) { return &metric(row.id) == &row; }),
              "MetricId and k_metrics must be in the same order");

/// By its name or its key; null if there is none.
const Metric* find_metric(std::string_view name);

/// A number that a Kernel holds, and the name that it is stored under.
struct KernelFigure {
  std::string_view name;
  Figure Kernel::*field;
};

/// The metrics that are fields, and the figures that the other metrics are derived from.
std::span<const KernelFigure> kernel_figures();

/// One value for each metric.
template <class T>
struct PerMetric {
  std::array<T, std::size(k_metrics)> values{};

  T& operator[](MetricId id) { return values[static_cast<std::size_t>(id)]; }
  const T& operator[](MetricId id) const { return values[static_cast<std::size_t>(id)]; }
  bool operator==(const PerMetric&) const = default;
};

} // namespace kb
