#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "report/formats.hpp"

// The shells' completions ask for the values of an option, so that they need no lists of their own.

namespace kb {

namespace {

int run_choices(const Options& options) {
  std::vector<std::string> names;
  if (options.operands[0] == "format") {
    names = format_names();
  } else if (options.operands[0] == "sort") {
    for (const Metric& metric : metrics()) {
      names.emplace_back(metric.name);
    }
  }
  print(join(names, " ") + "\n");
  return k_within_budget;
}

} // namespace

extern const Command k_choices_command{
    .name = "choices",
    .operands = "format|sort",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_choices,
};

} // namespace kb
