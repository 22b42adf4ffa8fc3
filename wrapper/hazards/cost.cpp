#include "hazards/cost.hpp"

#include <algorithm>
#include <cmath>

namespace kb::hazards {
namespace {

using sass::Category;
using sass::Operation;

struct MachineRow {
  int arch;
  Machine machine;
};

constexpr std::array<MachineRow, 7> k_machines = {{
    {75, {0.5, 16, 16, 4}},
    {80, {0.5, 1, 2, 2}},
    {86, {0.25, 16, 16, 4}},
    {90, {0.25, 0.5, 2, 1.5}},
    {100, {0.25, 0.5, 2, 1.5}},
    {103, {0.25, 16, 16, 1.5}},
    {120, {0.25, 16, 16, 4}},
}};

// These three are fitted to the timed edits.
constexpr double k_barrier_stall = 1.2;

constexpr double k_sleep_stall = 4;
constexpr double k_jump_cycles = 0.5; ///< A call or a return, which also empties the instruction buffer.

constexpr double k_wide_product_cycles = 0.7; ///< Two integer instructions.
constexpr double k_group_product_size = 16;   ///< A warp's part of a wgmma, in 16x8x16 products.

Cost conversion_cost(const sass::Instruction& instruction, const Machine& machine) {
  if (converts_fp64(instruction)) {
    return {.issue = k_slot, .special = machine.fp64_conversion};
  }
  // The packing forms run on the integer unit.
  const bool packs = is_named(instruction, "I2FP") || is_named(instruction, "F2FP") ||
                     is_named(instruction, "I2IP") || is_named(instruction, "F2IP") ||
                     is_named(instruction, "HADD2");
  return packs ? Cost{.issue = 2 * k_slot} : Cost{.issue = k_slot, .special = k_special_cycles};
}

Cost integer_cost(const sass::Instruction& instruction) {
  if (instruction.operation == Operation::imad_hi || instruction.operation == Operation::imad_wide) {
    return {.issue = k_wide_product_cycles};
  }
  const bool counts_bits =
      is_named(instruction, "POPC") || is_named(instruction, "FLO") || is_named(instruction, "BREV");
  return counts_bits ? Cost{.issue = k_slot, .special = k_special_cycles} : Cost{.issue = k_integer_cycles};
}

double stall_of(const sass::Instruction& instruction) {
  if (instruction.operation == Operation::barrier) {
    return k_barrier_stall;
  }

  return is_named(instruction, "NANOSLEEP") ? k_sleep_stall : 0;
}

} // namespace

double Cost::cycles() const {
  double cubes = 0;
  for (const double part : {issue, fp64, special, tensor, l1, l2, dram, waiting, launch}) {
    cubes += part * part * part;
  }
  return std::cbrt(cubes) + stall;
}

Machine machine_for(int arch) {
  const auto after = std::ranges::upper_bound(k_machines, arch, {}, &MachineRow::arch);
  return after == k_machines.begin() ? after->machine : std::prev(after)->machine;
}

Cost cost_of(const sass::Instruction& instruction, const Machine& machine) {
  if (is_named(instruction, "FCHK")) {
    return {.issue = k_slot, .special = k_special_cycles};
  }
  switch (instruction.category) {
  case Category::fp32:
  case Category::half:
    return {.issue = machine.fp32};
  case Category::fp64:
    return {.issue = k_slot, .fp64 = machine.fp64};
  case Category::integer:
    return integer_cost(instruction);
  case Category::conversion:
    return conversion_cost(instruction, machine);
  case Category::transcendental:
    return {.issue = k_slot, .special = k_special_cycles};
  case Category::tensor: {
    const bool is_group = std::string_view(instruction.mnemonic).ends_with("GMMA");
    return {.issue = k_slot, .tensor = machine.tensor * (is_group ? k_group_product_size : 1)};
  }
  case Category::warp:
    return {.issue = k_slot,
            .l1 = instruction.operation == Operation::shuffle || is_named(instruction, "REDUX") ? 1.0 : 0};
  default:
    const bool jumps = instruction.operation == Operation::call || instruction.operation == Operation::ret;
    return {.issue = jumps ? k_jump_cycles : k_slot, .stall = stall_of(instruction)};
  }
}

} // namespace kb::hazards
