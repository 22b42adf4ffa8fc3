#include "history/code_changes.hpp"
#include "history/exported_build.hpp"
#include "inputs/decoding.hpp"

#include <algorithm>

namespace kb {

namespace {

struct BuiltCommit {
  Measurements measurements;
  std::string problem;
};

Measurements read_exported_build(const fs::path& build, const fs::path& project) {
  RawInputs raw = read_inputs({build}, {});
  // The build of an earlier commit has left these behind.
  std::erase_if(raw.records,
                [](const Record& record) { return !std::ranges::all_of(record.sources, is_file); });
  parallel_for(raw.records.size(), [&](std::size_t i) { add_code_facts(raw.records[i]); });
  return combine(std::move(raw.records), {project, raw.build}, working_tree()).measurements;
}

CodeChange change_between(const BuiltCommit& parent, const BuiltCommit& commit) {
  if (!commit.problem.empty()) {
    return {.problems = {commit.problem}};
  }
  if (!parent.problem.empty()) {
    return {.problems = {"at its parent, " + parent.problem}};
  }
  return {parent.measurements, commit.measurements};
}

} // namespace

std::set<std::string> survey_by_build(const CodeSurvey& survey, const std::string& command,
                                      const fs::path& build) {
  const ExportedTree tree(survey.repository);
  const fs::path directory = exported_path(fs::current_path(), tree);
  const fs::path output = exported_path(build, tree);
  const fs::path project = exported_path(survey.roots.project, tree);
  std::set<std::string> caveats;
  const auto build_commit = [&](const Commit& commit) -> BuiltCommit {
    try {
      build_exported(command, directory, tree, commit);
      Measurements found = read_exported_build(output, project);
      for (const Unmeasured& gap : found.unmeasured) {
        caveats.insert(left_out_text(gap.source, gap.reason));
      }
      std::erase_if(found.kernels, [&](const Kernel& each) { return !survey.picks(each.source, each.arch); });
      return {std::move(found)};
    } catch (const Error& error) {
      return {.problem = exported_complaint(error, tree)};
    }
  };
  const std::size_t builds = survey.range.commits.size() + 1;
  BuiltCommit parent;
  bool has_kernels = false;
  bool has_built = false;
  for (std::size_t place = 0; place < builds; ++place) {
    survey.announce(sprint("[{}/{}] building {}", place + 1, builds, survey.range.at(place).label()));
    BuiltCommit built = build_commit(survey.range.at(place));
    has_built = has_built || built.problem.empty();
    has_kernels = has_kernels || !built.measurements.kernels.empty();
    if (place > 0) {
      survey.visit(place - 1, change_between(parent, built));
    }
    parent = std::move(built);
  }
  if (has_built && !has_kernels) {
    throw Error(
        "the command made no kernels to judge in {}; have it compile through kernel-budget, and check "
        "any --source or --arch",
        display_path(build));
  }
  return caveats;
}

} // namespace kb
