#pragma once

#include "hazards/rule.hpp"

#include <algorithm>

namespace kb::hazards {

inline bool is_understood(const sass::Code& code) {
  const auto is_readable = [](const sass::Function& function) {
    return function.understood && !function.instructions.empty();
  };
  return !code.functions.empty() && std::ranges::all_of(code.functions, is_readable);
}

/// A kernel as the model takes it. Its code must be understood, and must outlive this.
struct Subject {
  Subject(const Kernel& kernel, const sass::Code& code)
      : outline(code), demand(demand_of(kernel, {}, {}).value_or(Demand{.registers = 32})) {}

  /// Where nothing is known of the launch, it is what the compiler has fixed, if anything.
  timing::Forecast forecast(const KernelLaunch& launch, bool wants_profile) const {
    const KernelLaunch own = {.block = {demand.block_size, 1, 1}, .dynamic_shared = demand.dynamic_shared};
    const bool takes_own = demand.is_compiled_in && digest_of(launch).empty();
    return timing::forecast(outline, demand, takes_own ? own : launch, wants_profile);
  }

  timing::Outline outline;
  Demand demand;
};

} // namespace kb::hazards
