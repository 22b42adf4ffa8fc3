#include "report/screens/tune.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/pasted_paths.hpp"
#include "cli/selection.hpp"
#include "cli/timing_options.hpp"
#include "report/screens/explain.hpp"
#include "report/screens/timed_search.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

using TuneRenderer = std::string (*)(const TuneView&);

std::vector<std::string> tune_format_names() {
  return {"table", "json", "csv"};
}

TuneRenderer tune_renderer(const std::string& format) {
  if (std::ranges::count(tune_format_names(), format) == 0) {
    throw Error("tune has no format '{}'; its formats are table, json and csv", printable(format));
  }
  return format == "json" ? render_tune_json : format == "csv" ? render_tune_csv : render_tune_table;
}

std::vector<std::int64_t> given_caps(const std::optional<std::string>& list) {
  std::vector<std::int64_t> caps;
  for (const std::string_view item : list ? split(*list, ',') : std::vector<std::string_view>()) {
    caps.push_back(parse_integer(trim(item)).value_or(0));
  }
  const auto is_wrong = [](std::int64_t cap) { return cap < k_lowest_cap || cap > k_most_registers; };
  if (list && (caps.empty() || std::ranges::any_of(caps, is_wrong))) {
    throw Error("--caps should be register counts from {} to {}, such as 48,56,64, not '{}'", k_lowest_cap,
                k_most_registers, printable(*list));
  }
  return caps;
}

/// A kernel's whole name picks it, though it also fits those in namespaces. A template that several files
/// instantiate is one kernel, and its worst copy stands for all.
const SelectedKernel& only_kernel(const Selection& selection, const std::string& pattern) {
  const std::vector<SelectedKernel>& kernels = selection.kernels();
  const auto is_named = [&](const SelectedKernel& each) {
    return each.label == pattern || each.pattern == pattern;
  };
  if (const auto named = std::ranges::find_if(kernels, is_named); named != kernels.end()) {
    return *named;
  }
  const auto is_other = [&](const SelectedKernel& selected) {
    return selected.focus().kernel->name != kernels.front().focus().kernel->name;
  };
  if (std::ranges::any_of(kernels, is_other)) {
    const std::string list = list_kernels(kernels, selection.context());
    throw Error("tune takes one kernel, and {} match; name one of:\n{}", kernels.size(),
                list.substr(0, list.size() - 1));
  }
  return kernels.front();
}

AssumedLaunch tunable_launch(const KernelBuild& build) {
  if (build.kernel->is_function) {
    throw Error("it is a device function; name a kernel that calls it");
  }
  if (build.command == nullptr || build.command->command.argv.empty()) {
    throw Error(
        "tune has to compile it again, and this input holds no compile command. Logs, JSON reports, "
        "binaries and link-time optimised code never do; build through kernel-budget (without -dlto), "
        "and give the build directory or the object's {} record",
        k_record_suffix);
  }
  const auto launch = assumed_launch(*build.assessment);
  if (!launch) {
    throw Error("the limits of its architecture are not known");
  }
  Demand lightest = launch->demand;
  lightest.registers = k_lowest_cap;
  lightest.launch_bound.reset();
  if (const std::string failure = launch_failure(lightest); !failure.empty()) {
    throw Error("no cap would let it launch: {}", failure);
  }
  return *launch;
}

void announce(const Workbench& workbench) {
  print_error(printable("kernel-budget: running " + command_text(workbench.ptx_command())) + "\n");
  if (const Argv& dropped = workbench.replay().dropped; !dropped.empty()) {
    print_error(printable("kernel-budget: left out of the recorded command: " + command_text(dropped)) +
                "\n");
  }
}

std::string tune(const SelectedKernel& selected, const Context& context, SweepOptions how,
                 TuneRenderer render) {
  const KernelBuild& build = selected.focus();
  const Kernel& kernel = *build.kernel;
  const AssumedLaunch launch = tunable_launch(build);
  const Replayer replayer(*build.command, context.roots.locate(kernel.source), kernel);
  Workbench workbench(kernel, replayer);
  announce(workbench);
  ProgressBar bar("tuning");
  how.progress = bar.callback();
  const Sweep sweep = run_sweep(build, launch, workbench, how);
  return render({selected, workbench, sweep, context});
}

std::string build_command_for(const fs::path& build) {
  if (is_file(build / "CMakeCache.txt")) {
    return command_text({"cmake", "--build", build});
  }
  if (is_file(build / "build.ninja")) {
    return command_text({"ninja", "-C", build});
  }
  throw Error("give --build COMMAND, which builds {} again", display_path(build));
}

/// The objects that hold the kernel. A template may be in several.
std::vector<fs::path> objects_with(const Kernel& kernel, const Selection& selection, const fs::path& build) {
  std::vector<fs::path> objects;
  for (const SelectedKernel& selected : selection.kernels()) {
    for (const KernelBuild& each : selected.builds) {
      if (each.kernel->name == kernel.name && each.command != nullptr) {
        objects.push_back(fs::weakly_canonical(each.command->output));
      }
    }
  }
  for (const fs::path& object : objects) {
    if (!is_inside(object, fs::canonical(build))) {
      throw Error("it was built as {}, outside {}; build it there again", display_path(object),
                  display_path(build));
    }
  }
  return objects;
}

CapTrials cap_trials(const Options& options, const Selection& selection, const KernelBuild& kernel) {
  const fs::path build = options.operands[1];
  const Demand demand = tunable_launch(kernel).demand;
  const fs::path source = fs::weakly_canonical(selection.context().roots.locate(kernel.kernel->source));
  if (is_inside(fs::current_path(), fs::canonical(build)) || is_inside(source, fs::canonical(build))) {
    throw Error("a copy takes the place of {} for a while, so neither the source nor the working directory "
                "may be in it",
                printable(build.native()));
  }
  return {kernel,
          demand,
          given_caps(options.caps),
          build,
          objects_with(*kernel.kernel, selection, build),
          options.build ? *options.build : build_command_for(build),
          options.command};
}

int tune_by_time(const Options& options) {
  const std::string format = lowercase(options.format.value_or("table"));
  if (options.operands.size() != 2 || !is_folder(options.operands[1]) ||
      (format != "table" && format != "json")) {
    throw Error("usage: kernel-budget tune [--format json] PATTERN BUILD_DIR -- COMMAND [ARG...]");
  }
  const RaceOptions how = race_options(options);
  const Selection selection(options);
  const SelectedKernel& selected = only_kernel(selection, options.operands.front());
  const Kernel& kernel = *selected.focus().kernel;
  TimedCaps caps;
  try {
    caps = time_caps(cap_trials(options, selection, selected.focus()), how);
  } catch (const Error& error) {
    throw Error("cannot tune {}: {}", selected.label, error.what());
  }
  emit(options, format == "json" ? render_timed_caps_json(caps, kernel)
                                 : render_timed_caps_table(caps, label_with_arch(selected.label, kernel.arch),
                                                           output_terminal(options)));
  return caps.is_open() ? k_could_not_tell : k_within_budget;
}

int run_tune(const Options& given) {
  if (!given.command.empty()) {
    return tune_by_time(given);
  }
  refuse_timing_options(given);
  if (given.build) {
    throw Error("--build is for timing the caps; add -- COMMAND");
  }
  const Options options = with_pasted_inputs(given);
  const TuneRenderer render = tune_renderer(lowercase(options.format.value_or("table")));
  const SweepOptions how{.caps = given_caps(options.caps), .quick = options.quick};
  const Selection selection(options);
  const SelectedKernel& selected = only_kernel(selection, options.operands.front());
  std::string text;
  try {
    text = tune(selected, selection.context(), how, render);
  } catch (const Error& error) {
    throw Error("cannot tune {}: {}", selected.label, error.what());
  }
  emit(options, std::move(text));
  return k_within_budget;
}

} // namespace

extern const Command k_tune_command{
    .name = "tune",
    .operands = "PATTERN INPUT... [-- COMMAND [ARG...]]",
    .least_operands = 2,
    .most_operands = k_many,
    .options = "budget variant format output arch block-size dynamic-shared-memory caps quick build "
               "threshold time-limit range skip-range cupti",
    .summary = "find the lowest register cap at which a kernel does not spill",
    .examples = "  kernel-budget tune --block-size 256 'attention::fwd' build\n"
                "  kernel-budget tune --arch sm_90 --caps 96,104,112 --format json blur build\n"
                "  kernel-budget tune blur build -- build/app --size 4096\n",
    .run = run_tune,
    .formats = tune_format_names,
    .timing_help =
        "With a build directory and a COMMAND, it times each cap on a GPU, and recommends the fastest.\n",
};

} // namespace kb
