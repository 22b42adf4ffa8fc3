#include "cli/timing_options.hpp"

#include "budget/budget_file.hpp"
#include "cli/console.hpp"
#include "cli/session.hpp"
#include "sys/error.hpp"
#include "sys/scratch.hpp"

namespace kb {

RaceOptions race_options(const Options& options) {
  lasting_scratch(); // Its guardian would keep an earlier one from ending.
  const fs::path budget = budget_of(options, {});
  RaceOptions how{
      .profile = {.cupti = options.cupti.value_or(""),
                  .range = options.range.value_or(""),
                  .skipped_range = options.skip_range.value_or("")},
      .pairing = {budget.empty() ? Budget() : read_budget(budget), options.threshold, options.kernel}};
  how.seconds = options.time_limit.value_or(how.seconds);
  how.read = [options, budget](const fs::path& folder) {
    return make_session(options, {}, read_named_inputs({}, {folder}), budget, Decoding::always)
        .inputs.measurements;
  };
  how.tell = [](const std::string& text) { print_error(sprint("kernel-budget: {}\n", printable(text))); };
  return how;
}

void refuse_timing_options(const Options& options) {
  if (options.threshold || options.time_limit || options.range || options.skip_range || options.cupti) {
    throw Error(
        "--threshold, --time-limit, --range, --skip-range and --cupti are for timing; add -- COMMAND");
  }
}

} // namespace kb
