#include "report/screens/blame.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/selection.hpp"
#include "cli/settings.hpp"
#include "cli/timing_options.hpp"
#include "history/exported_build.hpp"
#include "history/lock_history.hpp"
#include "report/screens/timed_search.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

const Metric* blamed_metric(const Options& options) {
  if (!options.metric) {
    return nullptr;
  }
  const Metric* found = find_metric(*options.metric == "spills" ? "spill_bytes" : *options.metric);
  if (found == nullptr) {
    std::vector<std::string> names;
    for (const Metric& metric : metrics()) {
      names.emplace_back(metric.name);
    }
    throw Error("--metric should be one of {}, not '{}'", join(names, ", "), printable(*options.metric));
  }
  return found;
}

/// The one kernel that matches, or else the most urgent of those that fail.
const SelectedKernel& blamed_kernel(const Selection& selection, const std::string& pattern) {
  const std::vector<SelectedKernel>& kernels = selection.kernels();
  if (kernels.size() > 1 && kernels[0].focus().assessment->status < Assessment::Status::warning) {
    throw Error("'{}' matches {} kernels, and the gate objects to none; name one, such as {}",
                printable(pattern), kernels.size(), printable(shell_quote(kernels[0].pattern)));
  }
  return kernels[0];
}

Suspect suspect_in(const Session& session, const Kernel& kernel) {
  Suspect suspect{.kernel = kernel, .roots = session.context.roots};
  std::ranges::copy_if(session.inputs.measurements.kernels, std::back_inserter(suspect.neighbours),
                       [&](const Kernel& other) {
                         return other.source == kernel.source && other.arch == kernel.arch &&
                                other.variant == kernel.variant && other.toolkit == kernel.toolkit;
                       });
  return suspect;
}

Commit last_change_of_row(const Repository& repository, const Commit& bad, const Session& session,
                          const KernelBuild& build, const std::string& label) {
  if (const BaselineRow* row = build.assessment->baseline()) {
    const LockHistory history = read_lock_history(repository, bad, session.required_budget().baseline.file);
    for (const RowTrack& track : history.tracks) {
      if (same_key(track.row(), *row) && !track.is_removed()) {
        return history.commits[track.events.back().commit];
      }
    }
  }
  throw Error("{} has no committed row in the lock file to start from; give --good REV", label);
}

void announce_trial(const Commit& commit, std::size_t left) {
  print_error(sprint("kernel-budget: {} left; compiling {}\n",
                     count_of(static_cast<std::int64_t>(left), "commit"), commit.label()));
}

int blame_by_time(const Options& options) {
  if (!options.good || options.metric) {
    throw Error(
        "to bisect by time, give --good REV and no --metric; add --build COMMAND if it needs building");
  }
  RaceOptions how = race_options(options);
  if (!options.operands.empty()) {
    how.pairing.pattern = options.operands[0];
  }
  const Repository repository(fs::current_path());
  const TimedBlame blame = find_slow_commit({repository, options.build.value_or(""), options.command},
                                            repository.commit_named(*options.good),
                                            repository.commit_named(options.bad.value_or("HEAD")), how);
  emit(options, render_timed_blame(blame, output_terminal(options)));
  return blame.skipped.empty() ? k_within_budget : k_could_not_tell;
}

int run_blame(const Options& options) {
  if (!options.command.empty()) {
    return blame_by_time(options);
  }
  refuse_timing_options(options);
  const Metric* metric = blamed_metric(options);
  const Selection selection(options);
  const Session& session = selection.session();
  const SelectedKernel& selected = blamed_kernel(selection, options.operands[0]);
  const KernelBuild& build = selected.focus();
  const std::string label = label_with_arch(selected.label, build.kernel->arch);
  const Suspect suspect = suspect_in(session, *build.kernel);
  const Repository repository(suspect.roots.project);
  BlameSearch search{
      .bad = repository.commit_named(options.bad.value_or("HEAD")),
      .criterion = {session.budget.value_or(Budget()), session.judge_options(options, {}), metric},
      .on_trial = announce_trial};
  search.criterion.options.completeness = Completeness::part_of_build;
  search.good = options.good ? repository.commit_named(*options.good)
                             : last_change_of_row(repository, search.bad, session, build, label);

  const ExportedTree tree(repository);
  std::vector<std::string> caveats;
  if (options.build) {
    search.run_trial =
        building_runner(tree, suspect, *options.build, options.operands[1], may_compile_for_lines(options));
  } else if (build.command != nullptr && !build.command->command.argv.empty()) {
    search.run_trial = replaying_runner(tree, suspect, *build.command, caveats);
    caveats.emplace_back(k_replay_limits);
  } else {
    throw Error("{} holds no compile command to repeat; give a build that ran through kernel-budget, or "
                "--build COMMAND",
                options.operands[1]);
  }
  const std::optional<Blame> blame = find_blame(repository, suspect, search);
  if (!blame) {
    caveats.insert(caveats.begin(),
                   "Try an earlier --good, or another --metric. Edits that are not committed are not seen.");
    throw Error("{} is no worse at {} than at {}, by {}.\n{}", label, search.bad.short_id(),
                search.good.short_id(), metric == nullptr ? "the gate's judgement" : metric->name,
                join(caveats, "\n"));
  }
  emit(options, render_blame(*blame, suspect.kernel, label, caveats, session.context));
  return blame->also_possible.empty() ? k_within_budget : k_could_not_tell;
}

} // namespace

extern const Command k_blame_command{
    .name = "blame",
    .operands = "PATTERN BUILD_DIR | [PATTERN] -- COMMAND [ARG...]",
    .least_operands = 2,
    .most_operands = 2,
    .options = "budget variant output arch block-size dynamic-shared-memory good bad metric build threshold "
               "time-limit range skip-range cupti",
    .summary = "find the commit that made a kernel worse",
    .examples = "  kernel-budget blame 'attention::fwd' build\n"
                "  kernel-budget blame 'attention::fwd' build --good v1.2 --metric registers\n"
                "  kernel-budget blame 'attention::fwd' build --good v1.2 --build 'cmake --preset ci && "
                "ninja -C build'\n"
                "  kernel-budget blame --good v1.2 --build make -- ./app\n",
    .run = run_blame,
    .timing_help =
        "With a COMMAND, it bisects by that command's GPU time, or by that of the kernels that match.\n",
};

} // namespace kb
