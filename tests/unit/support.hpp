#pragma once

#include "baseline/present.hpp"
#include "budget/budget_file.hpp"
#include "model/name.hpp"
#include "sys/error.hpp"

#include <functional>

namespace kb::test {

/// A kernel with every figure known, from its mangled or readable name.
inline Kernel kernel_named(const std::string& symbol, std::int64_t registers,
                           const std::string& source = "a.cu") {
  return {.symbol = symbol,
          .name = demangle(symbol),
          .arch = "sm_90",
          .source = source,
          .toolkit = "13.0",
          .registers = registers,
          .spill_stores = 0,
          .spill_loads = 0,
          .stack_frame = 0,
          .cumulative_stack = 0,
          .shared_memory = 0,
          .barriers = 0};
}

inline Baseline lock_of(const std::vector<Kernel>& kernels) {
  return PresentRows({kernels}, true).rows();
}

inline Budget budget_from(std::string_view text) {
  return parse_budget(text, "/project/kernel-budget.toml");
}

/// The text of the Error that `work` throws; empty if it throws none.
inline std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

} // namespace kb::test
