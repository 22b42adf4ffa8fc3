#pragma once

#include "model/launch.hpp"
#include "recorder/driver.hpp"
#include "recorder/modules.hpp"

#include <atomic>
#include <set>

namespace kb::recorder {

/// The whole-number arguments of a launch, in the order of the parameters; k_no_value for the others.
using Values = std::vector<std::int64_t>;
constexpr std::int64_t k_no_value = INT64_MIN;

/// One kernel's code, and the arguments that it has been given. It lasts as long as the process.
class Kernel {
public:
  Kernel(std::string symbol_name, Modules::Code kept_code, std::vector<Parameter> parameters);

  /// The launch's values, at an address that lasts. A parameter that has taken very many is given up, so that
  /// memory does not grow with the launches. Calls must not overlap.
  const Values* remember(const RawArguments& arguments);

  /// A bit for each parameter that has been given up.
  std::uint64_t given_up() const { return m_given_up; }

  const std::string symbol;
  const Modules::Code code;
  /// Whether it was ever launched other than as an autotuner's trial.
  std::atomic<bool> ran_in_earnest = false;

private:
  void give_up_most_varied();

  std::vector<Parameter> m_parameters;
  std::atomic<std::uint64_t> m_given_up = 0;
  std::set<Values> m_seen;
  std::vector<std::set<Values>> m_retired; ///< Launches that are under way may still point into them.
  Values m_next;
  const Values* m_last = nullptr;
};

} // namespace kb::recorder
