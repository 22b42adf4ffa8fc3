#include "history/source_versions.hpp"
#include "inputs/decoding.hpp"
#include "model/measurements.hpp"
#include "model/settle.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace kb {

namespace {

/// The toolkit for each architecture that `command` compiles for. A source that has no kernels today may have
/// had some, so it gets all the architectures of the build.
std::map<std::string, std::string> targets_of(const SourceCommand& command, const Inputs& build) {
  std::map<std::string, std::string> own;
  std::map<std::string, std::string> others;
  const bool has_own_list = !command.kernels.empty();
  for (const Kernel& kernel : has_own_list ? command.kernels : build.measurements.kernels) {
    const bool is_own =
        has_own_list || (kernel.source == command.source && kernel.variant == command.variant);
    (is_own ? own : others).try_emplace(kernel.arch, kernel.toolkit);
  }
  return own.empty() ? others : own;
}

std::vector<CompileUnit> plan_units(const CodeSurvey& survey, const Inputs& build,
                                    std::set<std::string>& caveats) {
  std::vector<CompileUnit> units;
  std::vector<std::string> differences;
  std::string refusal =
      "the build holds no compile command with a kernel to judge; give one that ran through "
      "kernel-budget, or --build COMMAND, and check any --source or --arch";
  for (const SourceCommand& command : build.commands) {
    for (const auto& [arch, toolkit] : targets_of(command, build)) {
      if (command.command.argv.empty() || !survey.picks(command.source, arch)) {
        continue;
      }
      const Kernel model{
          .arch = arch, .source = command.source, .toolkit = toolkit, .variant = command.variant};
      try {
        units.push_back(
            {plan_tracked_compile(survey.repository, survey.roots, command, model, differences), model});
      } catch (const Error& error) {
        refusal = sprint("cannot replay {}: {}", survey.roots.display(command.source), error.what());
        caveats.insert(left_out_text(command.source, error.what()));
      }
    }
  }
  if (units.empty()) {
    throw Error("{}", refusal);
  }
  caveats.insert(sprint("It covers {} of this build. A source that the build lacks is not seen.",
                        count_of(std::ssize(units), "compile")));
  caveats.insert(differences.begin(), differences.end());
  return units;
}

/// The kernels as those of today's source, so that its rules apply whatever it was called.
Measurements taken_for_unit(Measurements found, const Kernel& model) {
  for (Kernel& kernel : found.kernels) {
    kernel.source = model.source;
    kernel.variant = model.variant;
    kernel.provisional = false; // Both sides are from before the link, so they compare.
  }
  for (FileAdvisory& advisory : found.advisories) {
    advisory.source = model.source;
  }
  for (Unmeasured& gap : found.unmeasured) {
    gap.source = model.source;
  }
  return found;
}

struct VersionCompile {
  const CompileUnit* unit = nullptr;
  SourceVersion version;
  Measurements measurements;
  std::string problem;
};

/// By the key of the version.
using VersionCompiles = std::map<std::string, VersionCompile>;

/// `tree` has the commit of the version.
void compile_version(VersionCompile& job, const CodeSurvey& survey, const ExportedTree& tree) {
  const auto& [compile, model] = *job.unit;
  try {
    const Commit& commit = survey.range.at(job.version.place);
    const Replayer replayer(exported_replay(compile.replay, tree, commit, job.version.source), compile.nvcc);
    Record record = replayer.record_with_lines(model.arch);
    record.roots = {exported_path(survey.roots.project, tree)};
    settle(record.measurements);
    name_kernels(record.measurements);
    rebase_line_tables(record.measurements, record);
    record.measurements = taken_for_unit(std::move(record.measurements), model);
    add_code_facts(record);
    job.measurements = std::move(record.measurements);
  } catch (const Error& error) {
    job.problem = exported_complaint(error, tree);
  }
}

VersionCompiles needed_compiles(const SourceVersions& versions) {
  VersionCompiles compiles;
  for (const std::vector<VersionStep>& steps : versions.steps) {
    for (const auto& [unit, before, after] : steps) {
      for (const SourceVersion* version : {&before, &after}) {
        if (!version->key.empty() && before.problem.empty() && after.problem.empty()) {
          compiles.try_emplace(version->key, VersionCompile{unit, *version});
        }
      }
    }
  }
  return compiles;
}

/// Each core has a tree of its own. They take the oldest commit first, so that a switch rewrites few files.
void run_compiles(VersionCompiles& compiles, const CodeSurvey& survey,
                  std::span<const std::string> untracked) {
  std::vector<VersionCompile*> jobs;
  for (auto& [key, job] : compiles) {
    jobs.push_back(&job);
  }
  std::ranges::sort(jobs, {}, [](const VersionCompile* job) { return job->version.place; });
  std::mutex mutex;
  std::size_t started = 0;
  const auto next_job = [&]() -> VersionCompile* {
    const std::scoped_lock lock(mutex);
    if (started == jobs.size()) {
      return nullptr;
    }
    VersionCompile* job = jobs[started++];
    survey.announce(sprint("[{}/{}] compiling {} [{}] at {}", started, jobs.size(),
                           printable(job->version.source), job->unit->model.arch,
                           survey.range.at(job->version.place).short_id()));
    return job;
  };
  // A call that starts after the last job was taken has nothing to do.
  parallel_for(jobs.size(), [&](std::size_t) {
    std::optional<ExportedTree> tree;
    while (VersionCompile* job = next_job()) {
      if (!tree) {
        tree.emplace(survey.repository);
      }
      tree->switch_to(survey.range.at(job->version.place), untracked);
      compile_version(*job, survey, *tree);
    }
  });
}

CodeChange change_of(const std::vector<VersionStep>& steps, const VersionCompiles& compiles) {
  const auto compile_of = [&](const SourceVersion& version) {
    const auto found = compiles.find(version.key);
    const bool is_compiled = found != compiles.end() && version.problem.empty();
    return is_compiled ? found->second : VersionCompile{.problem = version.problem};
  };
  CodeChange change;
  for (const VersionStep& step : steps) {
    VersionCompile before = compile_of(step.before);
    VersionCompile after = compile_of(step.after);
    if (!after.problem.empty()) {
      change.problems.insert(after.problem);
    } else if (!before.problem.empty()) {
      change.problems.insert("at its parent, " + before.problem);
    } else {
      before.measurements.sources = after.measurements.sources = {step.unit->model.source};
      append(change.before, std::move(before.measurements));
      append(change.after, std::move(after.measurements));
    }
  }
  normalise(change.before);
  normalise(change.after);
  return change;
}

} // namespace

std::set<std::string> survey_by_replay(const CodeSurvey& survey, const Inputs& build) {
  std::set<std::string> caveats{std::string(k_replay_limits)};
  const std::vector<CompileUnit> units = plan_units(survey, build, caveats);
  for (const Unmeasured& gap : build.measurements.unmeasured) {
    caveats.insert(left_out_text(gap.source, gap.reason));
  }
  const std::vector<std::string> untracked = survey.repository.untracked_paths();
  const SourceVersions versions = find_source_versions(survey, units, untracked);
  if (!versions.borrowed.empty()) {
    caveats.insert(borrowed_text(versions.borrowed));
  }
  VersionCompiles compiles = needed_compiles(versions);
  run_compiles(compiles, survey, untracked);
  parallel_for(versions.steps.size(),
               [&](std::size_t i) { survey.visit(i, change_of(versions.steps[i], compiles)); });
  return caveats;
}

} // namespace kb
