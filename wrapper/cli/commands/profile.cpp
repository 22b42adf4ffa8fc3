#include "report/screens/profile.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "profile/record.hpp"
#include "sys/error.hpp"

namespace kb {

namespace {

/// Standard output is the command's, so all of this goes to standard error.
void tell_outcome(const Profiled& profiled, const std::string& folder) {
  if (profiled.is_written) {
    print_error(printable(sprint("kernel-budget: {}: {}; `kernel-budget report {}` lists them", folder,
                                 recorded_text(profiled.run), shell_quote(folder))) +
                "\n");
    for (const std::string& reason : profiled.run.incomplete) {
      print_error(sprint("kernel-budget: warning: the profile is incomplete: {}\n", printable(reason)));
    }
  }
  if (!profiled.failure.empty()) {
    const char* lead = profiled.is_written ? "" : "there is no profile: ";
    print_error(sprint("kernel-budget: error: {}{}\n", lead, profiled.failure));
  }
}

int run_profile(const Options& options) {
  const std::string folder = options.output.value_or("kernel-budget.profile");
  if (folder.empty() || folder == "-") {
    throw Error("a profile is a folder; give -o its name");
  }
  const Profiled profiled = record_profile(options.operands, folder,
                                           {.cupti = options.cupti.value_or(""),
                                            .range = options.range.value_or(""),
                                            .skipped_range = options.skip_range.value_or("")});
  tell_outcome(profiled, folder);
  if (profiled.exit.signal != 0) {
    die_by(profiled.exit.signal);
  }
  if (profiled.exit.code != 0) {
    return profiled.exit.code;
  }
  return profiled.failure.empty() ? k_within_budget : k_could_not_tell;
}

} // namespace

extern const Command k_profile_command{
    .name = "profile",
    .operands = "-- COMMAND [ARG...]",
    .least_operands = 1,
    .most_operands = k_many,
    .options = "profile-output range skip-range cupti",
    .summary = "run a command on a GPU, and record its kernels' launches, times and code",
    .examples = "  kernel-budget profile -o run1 -- ./app\n"
                "  kernel-budget profile -o run1 --range step -- python train.py\n"
                "  kernel-budget profile -o run1 -- mpirun -n 4 ./solver\n",
    .run = run_profile,
    .command_help =
        "The profile is a folder, and is an input for other commands. The command's output, exit\n"
        "status and signals pass through.\n",
};

} // namespace kb
