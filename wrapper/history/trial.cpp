#include "history/trial.hpp"

#include "baseline/scopes.hpp"
#include "budget/judge.hpp"
#include "compiler/depfile.hpp"
#include "compiler/measure.hpp"
#include "explain/code_finder.hpp"
#include "explain/source_texts.hpp"
#include "hazards/code_facts.hpp"
#include "history/exported_build.hpp"
#include "model/measurements.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

/// Rows that differ only in their names and figures.
Baseline comparable_rows(const std::vector<Kernel>& kernels, const Kernel& model) {
  Baseline rows;
  for (Kernel kernel : kernels) {
    kernel.source = model.source;
    kernel.variant = model.variant;
    kernel.toolkit = model.toolkit;
    kernel.provisional = model.provisional;
    rows.push_back(row_of(kernel));
  }
  normalise(rows);
  return rows;
}

/// What the suspect was called among `kernels`: as `diff` pairs them, or the one name that it has replaced.
std::string earlier_name(const std::vector<Kernel>& kernels, const Suspect& suspect) {
  std::string name = identity(suspect.kernel.name);
  const Baseline earlier = comparable_rows(kernels, suspect.kernel);
  if (std::ranges::count(earlier, name, &BaselineRow::name) > 0) {
    return name;
  }
  const Baseline present = comparable_rows(suspect.neighbours, suspect.kernel);
  const BuildMatch build = match_build(earlier, present, {BaselinePolicy()});
  for (const ScopeMatch& scope : build.scopes) {
    const bool is_lone_change =
        scope.vanished.size() == 1 && std::ranges::count(scope.matches, nullptr, &Match::row) == 1;
    for (std::size_t i = 0; i < scope.present.size(); ++i) {
      if (const BaselineRow* row = scope.matches[i].row;
          scope.present[i]->name == name && (row != nullptr || is_lone_change)) {
        return (row != nullptr ? row : scope.vanished[0])->name;
      }
    }
  }
  throw Error("it has no kernel {}, nor one that became it", short_name(suspect.kernel.name));
}

/// Reads the sources while the tree still has this commit, and gives them their places in the checkout.
KernelStudy study_exported(Kernel kernel, sass::Code code, const ExportedTree& tree) {
  const auto in_checkout = [&](const std::string& path) {
    std::string relative = path.empty() ? "" : tree.path_of(path);
    if (relative.empty() && is_inside(path, tree.root())) {
      relative = tree.repository().path_of(path); // It is borrowed.
    }
    return relative.empty() ? path : (tree.repository().root() / relative).native();
  };
  SourceTexts sources;
  for (const std::string& path : source_files(code)) {
    if (auto text = read_source(path)) {
      sources.emplace(in_checkout(path), std::move(*text));
    }
  }
  for (sass::Function& function : code.functions) {
    for (sass::Lines::File& file : function.lines.files) {
      file.path = in_checkout(file.path);
    }
  }
  for (SpillSite& site : kernel.spill_sites) {
    site.file = in_checkout(site.file);
  }
  if (!code.functions.empty()) {
    kernel.code = facts_of(kernel, code);
  }
  return study_kernel(std::move(kernel), std::move(code), std::move(sources));
}

KernelStudy study_cubin(std::string_view cubin, const Suspect& suspect, const ExportedTree& tree) {
  Measurements all = measure_images(parse_binary(cubin, "the replay", {}), "");
  name_kernels(all);
  const std::string name = earlier_name(all.kernels, suspect);
  const auto is_it = [&](const Kernel& kernel) { return identity(demangle(kernel.symbol)) == name; };
  const Kernel& kernel = *std::ranges::find_if(all.kernels, is_it);
  std::vector<KernelCode> found = parse_code(cubin, "the replay", {.symbol = kernel.symbol});
  return study_exported(kernel, found.empty() ? sass::Code() : std::move(found.front().code), tree);
}

CommitTrial replay_at(const Commit& commit, const TrackedCompile& compile, const ExportedTree& tree,
                      const Suspect& suspect, std::span<const std::string> untracked) {
  const std::string source = tree.repository().name_in(commit.id, compile.source);
  if (source.empty()) {
    throw Error("it has no {}", printable(compile.source));
  }
  tree.switch_to(commit, untracked);
  const fs::path depfile = absolute_path(tree.beside("inputs.d"));
  Replay replay = exported_replay(compile.replay, tree, commit, source);
  replay.front_end.insert(replay.front_end.end(), {"-MD", "-MF", depfile});
  std::string cubin;
  try {
    cubin = Replayer(std::move(replay), compile.nvcc).compile_with_lines(suspect.kernel.arch);
  } catch (const Error& error) {
    throw Error("{}", exported_complaint(error, tree));
  }
  ExportedInputs inputs = exported_inputs(depfile_inputs(read_file(depfile, k_max_depfile_bytes)), tree);
  return {study_cubin(cubin, suspect, tree), std::move(inputs.own), std::move(inputs.borrowed)};
}

/// `source` is the suspect's at this commit, as `roots` write it.
KernelStudy study_build(const fs::path& build, const Roots& roots, const std::string& source,
                        const Suspect& suspect, bool may_compile) {
  RawInputs raw = read_inputs({build}, {});
  const CodeFiles files({build}, raw);
  const Inputs inputs = combine(std::move(raw.records), roots, working_tree());
  const Budget no_limits;
  const Verdict verdict = judge(inputs.measurements, no_limits, nullptr, {});
  std::vector<KernelBuild> builds;
  std::vector<Kernel> kernels;
  for (const SelectedKernel& selected : group_by_kernel(inputs, verdict)) {
    for (const KernelBuild& each : selected.builds) {
      const Kernel& kernel = *each.kernel;
      const bool may_be_its_source = source.empty() || kernel.source.empty() || kernel.source == source;
      const bool may_be_its_variant = kernel.variant.empty() || kernel.variant == suspect.kernel.variant;
      if (kernel.arch == suspect.kernel.arch && may_be_its_source && may_be_its_variant) {
        builds.push_back(each);
        kernels.push_back(kernel);
      }
    }
  }
  const std::string name = earlier_name(kernels, suspect);
  const auto is_it = [&](const KernelBuild& each) { return identity(each.kernel->name) == name; };
  return CodeFinder(files, roots, {.may_compile = may_compile}).study(*std::ranges::find_if(builds, is_it));
}

} // namespace

TrialRunner replaying_runner(const ExportedTree& tree, const Suspect& suspect, const SourceCommand& command,
                             std::vector<std::string>& caveats) {
  const TrackedCompile compile =
      plan_tracked_compile(tree.repository(), suspect.roots, command, suspect.kernel, caveats);
  return [&tree, &suspect, compile, untracked = tree.repository().untracked_paths()](const Commit& commit) {
    return replay_at(commit, compile, tree, suspect, untracked);
  };
}

TrialRunner building_runner(const ExportedTree& tree, const Suspect& suspect, const std::string& command,
                            const fs::path& build, bool may_compile_for_lines) {
  const fs::path directory = exported_path(fs::current_path(), tree);
  const fs::path output = exported_path(build, tree);
  const Roots roots{exported_path(suspect.roots.project, tree)};
  const std::string today = suspect.kernel.source.empty()
                                ? ""
                                : tree.repository().path_of(suspect.roots.locate(suspect.kernel.source));
  return [=, &tree, &suspect](const Commit& commit) {
    build_exported(command, directory, tree, commit);
    const std::string name = today.empty() ? "" : tree.repository().name_in(commit.id, today);
    const std::string source = name.empty() ? "" : roots.portable(tree.root() / name, working_tree());
    KernelStudy found = study_build(output, roots, source, suspect, may_compile_for_lines);
    CommitTrial trial{study_exported(std::move(found.kernel), std::move(found.code), tree)};
    trial.study.remarks = std::move(found.remarks);
    return trial;
  };
}

} // namespace kb
