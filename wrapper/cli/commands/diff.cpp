#include "baseline/learning.hpp"
#include "baseline/lock_file.hpp"
#include "budget/budget_file.hpp"
#include "cli/architectures.hpp"
#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "cli/settings.hpp"
#include "history/exported_build.hpp"
#include "history/repository.hpp"
#include "report/formats.hpp"
#include "store/signatures.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <map>

namespace kb {

namespace {

/// A lock file, or the inputs of a session.
struct Side {
  Baseline rows;
  std::optional<Session> session;
  std::vector<std::string> notes;
};

bool names_input(const std::string& name) {
  std::error_code ignored;
  return name == "-" || fs::exists(fs::symlink_status(name, ignored));
}

Side read_revision(const Options& options, const std::string& revision) {
  const fs::path lock = nearest_lock(options);
  try {
    const Repository repository(lock.parent_path());
    const Commit commit = repository.commit_named(revision);
    const std::string path = repository.name_in(commit.id, repository.path_of(lock));
    if (!path.empty()) {
      return {parse_baseline(repository.contents(commit.id, path), sprint("{}:{}", revision, path))};
    }
  } catch (const Error& error) {
    throw Error("{}: no such file or directory, and as a revision: {}", printable(revision), error.what());
  }
  throw Error("revision '{}' has no {}; give one from after it was committed", printable(revision),
              display_path(lock));
}

std::string why_nothing_to_compare(const Measurements& measurements, const Options& options) {
  if (!measurements.unmeasured.empty()) {
    return printable(measurements.unmeasured[0].reason);
  }
  return options.arch ? sprint("it has none for {}", printable(*options.arch))
                      : "give a build that ran through kernel-budget, a binary, a wheel, a cache, or a log "
                        "of a build with -Xptxas -v";
}

/// `name` is for messages.
Side side_of(Session opened, const Options& options, const std::string& name) {
  Side side{.session = std::move(opened)};
  Session& session = *side.session;
  session.narrow(std::nullopt, options);
  const Measurements& measurements = session.inputs.measurements;
  if (measurements.kernels.empty() && !measurements.run) {
    throw Error("{}: no kernels to compare; {}", name, why_nothing_to_compare(measurements, options));
  }
  if (!measurements.unmeasured.empty()) {
    side.notes.push_back(
        printable(sprint("{} has {} with no figures; the first is {}", name,
                         count_of(std::ssize(measurements.unmeasured), "part"), session.why_no_kernels())));
  }
  if (measurements.run && !measurements.run->is_whole()) {
    side.notes.push_back(
        printable(sprint("{} is an incomplete profile, so it may lack kernels and launches", name)));
  }
  if (std::ranges::any_of(measurements.kernels, &Kernel::estimated)) {
    side.notes.push_back(
        printable(sprint("{} has PTX, whose figures are an estimate of what the driver will make", name)));
  }
  return side;
}

Side read_side(const Options& options, const std::string& name) {
  if (!names_input(name)) {
    return read_revision(options, name);
  }
  const std::string head = is_file(name) ? read_head(name, 256) : "";
  if (!head.empty() && (looks_like_baseline(head) || name.ends_with(".lock"))) {
    return {read_baseline(name)};
  }
  // Each side has its own budget, so that two checkouts have the same relative paths.
  return side_of(open_session(options, {name}, Decoding::always), options, name);
}

/// Builds the revision in a copy of the repository, and reads there what `after` was read from here.
Side build_revision(const Options& options, const Side& after) {
  if (!after.session) {
    throw Error(
        "--build needs a revision and what the command builds, as in `diff --build make origin/main build`");
  }
  const fs::path& project = after.session->context.roots.project;
  const Repository repository(project);
  const Commit commit = repository.commit_named(options.operands[0]);
  const ExportedTree tree(repository);
  const std::vector<std::string> names{exported_path(fs::absolute(options.operands[1]), tree)};
  try {
    build_exported(options.build.value_or(""), exported_path(fs::current_path(), tree), tree, commit);
    return side_of(make_session(options, names, read_named_inputs(options, names),
                                exported_path(project, tree) / k_budget_name, Decoding::always),
                   options, options.operands[1]);
  } catch (const Error& error) {
    throw Error("at {} {}", commit.short_id(), exported_complaint(error, tree));
  }
}

bool names_no_sources(const Side& side) {
  return side.session && std::ranges::all_of(side.session->inputs.measurements.kernels,
                                             [](const Kernel& kernel) { return kernel.source.empty(); });
}

/// Two static kernels of one name in a binary would share a row. With numbers, they are paired as a group.
void number_apart(std::vector<Kernel>& kernels) {
  std::map<std::pair<std::string, std::string>, std::vector<Kernel*>> namesakes;
  for (Kernel& kernel : kernels) {
    namesakes[{identity(kernel.name), kernel.arch}].push_back(&kernel);
  }
  for (auto& [key, group] : namesakes) {
    std::ranges::stable_sort(group, {}, &Kernel::registers);
    for (std::int64_t i = 0; i < std::ssize(group) && group.size() > 1; ++i) {
      group[i]->name = with_member_number(key.first, i + 1);
    }
  }
}

/// The session that judges a lock file as if it were a build, under the budget that is at hand.
Session session_of_rows(const Options& options, const Baseline& rows) {
  Session session = make_session(options, {}, {}, budget_of(options, {}));
  std::ranges::transform(rows, std::back_inserter(session.inputs.measurements.kernels), kernel_of);
  return session;
}

bool has_gaps(const Side& side) {
  return side.session && !side.session->inputs.measurements.unmeasured.empty();
}

/// Why a side may run code that it does not show; empty if it shows all.
std::string_view hidden_code(const Side& side) {
  if (!side.session) {
    return "a baseline has figures but no code; compare two builds or their JSON reports, or give a revision "
           "with --build";
  }
  const std::optional<Run>& run = side.session->inputs.measurements.run;
  if (run && (!run->is_whole() || !run->kernels.empty())) {
    return "a profile lacks the code of some kernels";
  }
  return has_gaps(side) ? "some code is unmeasured" : "";
}

int status_of(CodeStanding change) {
  return change == CodeStanding::same      ? k_within_budget
         : change == CodeStanding::changed ? k_violation
                                           : k_could_not_tell;
}

int run_diff(const Options& given) {
  Options options = given;
  options.bytes_alone = true; // Two binaries are compared on equal terms, whichever of them has a record.
  const Format& format = find_format(options.format.value_or("table"));
  if (format.render_diff == nullptr) {
    throw Error("a diff has no {} form; try markdown or json", format.name);
  }
  const bool has_new = options.operands.size() == 2;
  if (!has_new && names_input(options.operands[0])) {
    throw Error("usage: kernel-budget diff [OPTION...] OLD NEW\n'{0}' is a path, so it needs another to be "
                "compared with; a branch of that name is heads/{0}",
                printable(options.operands[0]));
  }
  Side before = options.build ? Side() : read_side(options, options.operands[0]);
  Side after = has_new ? read_side(options, options.operands[1]) : Side{read_baseline(nearest_lock(options))};
  if (options.build) {
    before = build_revision(options, after);
  }
  if (options.arch) {
    const ArchitectureChoice wanted(*options.arch);
    for (Side* side : {&before, &after}) {
      std::erase_if(side->rows, [&](const BaselineRow& row) { return !wanted.holds(row.arch); });
    }
    if (!before.session && !after.session && before.rows.empty() && after.rows.empty()) {
      throw Error("neither side has kernels for {}; leave out --arch to compare all",
                  printable(*options.arch));
    }
  }
  if (names_no_sources(before) && names_no_sources(after)) {
    number_apart(before.session->inputs.measurements.kernels);
    number_apart(after.session->inputs.measurements.kernels);
  }
  if (before.session) {
    before.rows = PresentRows(before.session->inputs.measurements, true).rows();
  }
  const Measurements* earlier = before.session ? &before.session->inputs.measurements : nullptr;
  if (earlier != nullptr && earlier->run) {
    learn_launches(before.rows, *earlier, {}, true);
  }
  const bool has_any_gaps = has_gaps(before) || has_gaps(after);
  const std::string_view hidden = hidden_code(before).empty() ? hidden_code(after) : hidden_code(before);
  const Session session = after.session ? std::move(*after.session) : session_of_rows(options, after.rows);
  const Measurements& measurements = session.inputs.measurements;
  Budget budget = session.budget.value_or(Budget());
  budget.check_debug_builds =
      budget.check_debug_builds || std::ranges::all_of(measurements.kernels, &Kernel::debug);
  const std::optional<Baseline> rows = std::move(before.rows);
  const Verdict verdict = judge(measurements, budget, &*rows, session.judge_options(options, rows));
  Diff diff = diff_of(measurements, verdict, *rows, budget.baseline, earlier);
  diff.has_gaps = has_any_gaps;
  if (!hidden.empty()) {
    diff.code.doubt.clear();
    diff.code.add_doubt(hidden);
  }
  for (const Side* side : {&before, &after}) {
    diff.notes.insert(diff.notes.end(), side->notes.begin(), side->notes.end());
  }
  emit(options, format.render_diff(diff, session.context));
  if (options.code) {
    return status_of(diff.code.whole);
  }
  return diff.count(DiffEntry::Kind::worse) > 0 ? k_violation : k_within_budget;
}

} // namespace

extern const Command k_diff_command{
    .name = "diff",
    .operands = "OLD NEW | REV [REV]",
    .least_operands = 1,
    .most_operands = 2,
    .options = "budget variant format output arch code build",
    .summary = "compare two inputs, baselines or git revisions, worst change first",
    .examples = "  kernel-budget diff kernel-budget.lock build\n"
                "  kernel-budget diff old/libfoo.so new/libfoo.so\n"
                "  kernel-budget diff old.whl new.whl\n"
                "  kernel-budget diff --code base.json build || ./run-gpu-tests\n"
                "  kernel-budget diff --build make origin/main build\n"
                "  kernel-budget diff origin/main\n",
    .run = run_diff,
    .formats = diff_format_names,
};

} // namespace kb
