#include "explain/register_cap.hpp"

#include "explain/register_bands.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// ptxas raises a lower cap to its minimum, which is no higher than this.
constexpr std::int64_t k_highest_minimum_cap = 24;

Figure cap_flag(const Invocation& invocation) {
  Figure cap;
  for (const auto* arguments : {&invocation.arguments, &invocation.ptxas_arguments}) {
    for (const Argument& argument : *arguments) {
      cap = argument.role == Role::register_cap ? parse_integer(argument.value) : cap;
    }
  }
  return cap;
}

/// The binary keeps the thread count of launch bounds and the cap that follows, but not the block count.
void read_bounds(const Kernel& kernel, RegisterCap& cap) {
  const auto known = demand_of(kernel, {}, {});
  if (!known) {
    return;
  }
  const Demand alone{.arch = known->arch, .block_size = known->block_size};
  std::int64_t loosest = 0;
  for (const RegisterBand& band : register_bands(alone)) {
    loosest = band.occupancy.blocks_per_sm > 0 ? band.most : loosest;
  }
  cap.registers = cap.registers.value_or(loosest);
  if (cap.registers < loosest) {
    cap.blocks = occupancy_with(alone, cap.registers.value_or(loosest)).blocks_per_sm;
  }
}

} // namespace

RegisterCap find_register_cap(const KernelBuild& build) {
  using enum RegisterCap::Source;
  const Kernel& kernel = *build.kernel;
  RegisterCap cap{.registers = kernel.register_cap};
  if (build.command != nullptr) {
    cap.flag = cap_flag(parse_recorded(build.command->command));
  }
  if (kernel.launch_bound) {
    cap.source = launch_bounds;
    read_bounds(kernel, cap);
  } else if (!cap.registers) {
    cap.source = kernel.binary_read ? nothing : unknown;
  } else if (build.command == nullptr) {
    cap.source = maxnreg_or_flag;
  } else {
    const bool raised = cap.flag && cap.flag < cap.registers && cap.registers <= k_highest_minimum_cap;
    cap.source = cap.flag == cap.registers || raised ? flag : maxnreg;
  }
  const auto widest = std::ranges::max_element(kernel.callees, {}, &Callee::registers);
  if (widest != kernel.callees.end() && widest->registers && widest->registers >= kernel.registers) {
    cap.set_by = &*widest;
  }
  return cap;
}

} // namespace kb
