#include "baseline/lock_file.hpp"
#include "baseline/ratchet.hpp"
#include "budget/budget_file.hpp"
#include "budget/starter.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/settings.hpp"
#include "doctor/wiring.hpp"
#include "report/diagnostics.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_merging =
    "To have git merge the lock file row by row, see `kernel-budget merge --help`.\n";

constexpr std::string_view k_unwatched =
    "The objects are older than the budget, so their build does not watch it yet. Rebuild them once;\n"
    "until then, run `kernel-budget check` after an edit to the budget.\n";

/// Where the option says, else where the CMake module will look, else here.
fs::path new_budget_path(const Options& options, const RawInputs& inputs) {
  const fs::path named = named_budget(options, true).value;
  if (named.empty() && !inputs.budgets.empty() && !inputs.build.empty() &&
      is_folder(inputs.budgets[0].parent_path())) {
    return inputs.budgets[0];
  }
  return named.empty() ? absolute_path(k_budget_name) : named;
}

/// What no baseline excuses, such as a kernel that cannot launch.
std::string remaining_errors(std::vector<Finding> findings, const Context& context) {
  std::erase_if(findings, [](const Finding& finding) { return !finding.is_error; });
  if (findings.empty()) {
    return "";
  }
  return "\nA check will still fail, since no baseline excuses this:\n" +
         render_diagnostics(findings, context, false);
}

int run_init(const Options& options) {
  RawInputs inputs = read_named_inputs(options, options.operands);
  const fs::path path = new_budget_path(options, inputs);
  require_own_project(options, {path.parent_path(), inputs.build});
  const fs::path lock = path.parent_path() / k_baseline_name;
  const FolderLock turn = lock_baseline(lock);
  for (const fs::path& file : {path, lock}) {
    if (std::error_code ignored; fs::exists(fs::symlink_status(file, ignored))) {
      throw Error("{} exists already, and init overwrites nothing; `kernel-budget baseline accept BUILD_DIR` "
                  "updates a baseline",
                  display_path(file));
    }
  }
  const bool has_cupy_cache = inputs.has_cupy_cache;
  const bool unwatched = inputs.predates_budget();
  Session session = make_session(options, options.operands, std::move(inputs), path, Decoding::always);
  session.narrow(std::nullopt, options);
  session.suggest_same_architectures(options);
  const Measurements& measurements = session.inputs.measurements;
  require_whole_build(session, options, false);
  if (std::ranges::all_of(measurements.kernels, &Kernel::is_function)) {
    throw Error("no kernels in the input; {}", session.why_no_kernels());
  }
  const std::string text = starter_budget(measurements, options.strict);
  const Budget budget = parse_budget(text, path);
  const JudgeOptions how = session.judge_options(options, {});
  const Baseline rows =
      update_baseline({}, measurements, budget.baseline, Ratchet::accept, {}, coverage_of(how, budget)).rows;
  Verdict verdict = judge(measurements, budget, &rows, how);
  const Summary& summary = verdict.summary;
  write_file(lock, baseline_text(rows));
  try {
    write_file(path, text);
  } catch (const Error&) {
    remove_file(lock); // Or the next attempt would be refused.
    throw;
  }
  const std::vector<SourceCommand>& commands = session.inputs.commands;
  const auto is_tritons = [](const Kernel& kernel) { return kernel.triton.has_value(); };
  const std::string wiring = wiring_advice(
      {.names = options.operands,
       .operands = session.context.inputs,
       .project = path.parent_path(),
       .command = commands.empty() ? nullptr : &commands[0].command,
       .compiles_at_run_time = has_cupy_cache || std::ranges::any_of(measurements.kernels, is_tritons)});
  emit(options, sprint("Wrote {} and {}: {}, {}, {} with spills excused.\n{}\nCommit both. {}{}",
                       display_path(path), display_path(lock), count_of(summary.kernels, "kernel"),
                       count_of(summary.architectures, "architecture"), count_of(summary.excused, "row"),
                       unwatched ? k_unwatched : "", wiring, k_merging) +
                    remaining_errors(std::move(verdict.findings), session.context));
  return k_within_budget;
}

} // namespace

extern const Command k_init_command{
    .name = "init",
    .operands = "INPUT...",
    .least_operands = 1,
    .most_operands = k_many,
    .options = "budget variant output arch partial strict",
    .summary = "write a first budget and baseline, under which the build passes",
    .examples = "  kernel-budget init build\n",
    .run = run_init,
};

} // namespace kb
