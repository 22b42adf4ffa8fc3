#include "budget/budget_file.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/fresh_caches.hpp"
#include "cli/session.hpp"
#include "sys/error.hpp"
#include "sys/process.hpp"

namespace kb {

extern const Command k_check_command;

namespace {

/// A mistake in the options or the budget should not cost a long run first.
void refuse_mistakes_before_run(const Options& options) {
  decoding_for(find_format(options.format.value_or("table")), options);
  if (const fs::path budget = budget_of(options, {}); !budget.empty()) {
    read_budget(budget);
  }
}

/// The command's own output would spoil a JSON report, say.
bool needs_standard_output(const Options& options) {
  return options.format.value_or("table") != "table" && options.output.value_or("-") == "-";
}

int run_and_check(const Options& options) {
  refuse_mistakes_before_run(options);
  const std::string folder = options.cache.value_or(".kernel-budget-cache");
  const FreshCaches caches(folder);
  caches.export_variables();
  const auto [exit, stop_signal] = run_in_foreground(options.operands, needs_standard_output(options));
  if (stop_signal != 0 || exit.signal != 0) {
    die_by(stop_signal != 0 ? stop_signal : exit.signal);
  }
  if (exit.code != 0) {
    const std::string advice =
        caches.has_code()
            ? sprint("; `kernel-budget check --partial {}` checks what it compiled", shell_quote(folder))
            : "";
    print_error(sprint("kernel-budget: the command failed with status {}, so nothing was checked{}\n",
                       exit.code, printable(advice)));
    return exit.code;
  }
  if (!caches.has_code()) {
    throw Error(
        "the command compiled no kernel with Triton, torch.compile or CuPy into {}. Were its GPU tests "
        "skipped, is TRITON_INTERPRET set, or does it pick a cache folder of its own?",
        printable(folder));
  }
  Options for_check = options;
  for_check.operands = {folder};
  return k_check_command.run(for_check);
}

} // namespace

extern const Command k_run_command{
    .name = "run",
    .operands = "-- COMMAND [ARG...]",
    .least_operands = 1,
    .most_operands = k_many,
    .options = "budget variant format output cache partial verbose embed-source",
    .summary = "run a command, then check what Triton, torch.compile and CuPy compiled",
    .examples = "  kernel-budget run -- pytest tests/\n"
                "  kernel-budget run --partial -- pytest tests/test_attention.py\n"
                "  kernel-budget run --format html -o kernels.html -- python train.py --steps 1\n",
    .run = run_and_check,
    .formats = format_names,
    .command_help =
        "The command gets fresh caches, which stay afterwards as an input for other commands. If it\n"
        "fails, its exit status passes through and nothing is checked.\n",
};

} // namespace kb
