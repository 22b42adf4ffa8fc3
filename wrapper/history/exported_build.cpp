#include "history/exported_build.hpp"

namespace kb {

namespace {

constexpr std::size_t k_most_borrowed_files = 5;

/// Points the include paths at the tree. What git does not hold, such as a build directory or a submodule,
/// stays where it is.
void export_include_paths(Argv& front_end, const ExportedTree& tree, const Commit& commit) {
  const Repository& repository = tree.repository();
  for (std::string& word : front_end) {
    const std::string path = word.starts_with('/') ? repository.path_of(word) : "";
    if (!path.empty() && (repository.has_path(commit.id, path) || repository.has_path("HEAD", path))) {
      word = absolute_path(tree.root() / path);
    }
  }
}

} // namespace

TrackedCompile plan_tracked_compile(const Repository& repository, const Roots& roots,
                                    const SourceCommand& command, const Kernel& kernel,
                                    std::vector<std::string>& caveats) {
  const Replay replay = plan_replay(command, roots.locate(kernel.source), kernel.arch);
  const TrustedNvcc nvcc = trusted_nvcc(command.command.argv.at(0), kernel.toolkit);
  const std::string source = repository.path_of(replay.source);
  if (source.empty() || !repository.has_path("HEAD", source)) {
    throw Error("git does not hold {}; commit it, or if it is generated give --build COMMAND",
                display_path(replay.source));
  }
  if (!replay.dropped.empty()) {
    caveats.push_back(sprint("Not replayed: {}.", command_text(replay.dropped)));
  }
  if (nvcc.toolkit != kernel.toolkit) {
    caveats.push_back(sprint("The build used CUDA {}, and the replay {}.", kernel.toolkit, nvcc.toolkit));
  }
  if (replay.relocatable) {
    caveats.emplace_back("The code is relocatable, and these figures are from before the device link.");
  }
  return {replay, nvcc, source};
}

Replay exported_replay(Replay replay, const ExportedTree& tree, const Commit& commit,
                       const std::string& source) {
  replay.source = tree.root() / source;
  export_include_paths(replay.front_end, tree, commit);
  return replay;
}

std::string exported_complaint(const Error& error, const ExportedTree& tree) {
  std::string message = replace_all(error.what(), tree.root().native() + "/", "");
  message = replace_all(message, display_path(tree.root()) + "/", "");
  return replace_all(message, " here:", ":");
}

ExportedInputs exported_inputs(const std::vector<std::string>& files, const ExportedTree& tree) {
  ExportedInputs inputs;
  for (const std::string& file : files) {
    if (std::string path = tree.path_of(file); !path.empty()) {
      inputs.own.insert(std::move(path));
      inputs.own.insert(absolute_path(file).lexically_relative(tree.root())); // It may be a link.
    } else if (std::string borrowed = tree.repository().path_of(file); !borrowed.empty()) {
      inputs.borrowed.insert(std::move(borrowed));
    }
  }
  return inputs;
}

std::string borrowed_text(const std::set<std::string>& borrowed) {
  std::vector<std::string> files(borrowed.begin(), borrowed.end());
  if (files.size() > k_most_borrowed_files) {
    files.resize(k_most_borrowed_files);
    files.push_back(sprint("and {} more", borrowed.size() - k_most_borrowed_files));
  }
  return sprint("Not in git, and so the same at every commit: {}.", join(files, ", "));
}

fs::path exported_path(const fs::path& path, const ExportedTree& tree) {
  const std::string relative = tree.repository().path_of(absolute_path(path));
  if (relative.empty()) {
    throw Error("{} is outside the repository, so --build has no copy of it to work in; build inside the "
                "checkout, and run this there",
                display_path(path));
  }
  return absolute_path(tree.root() / relative);
}

void build_exported(const std::string& command, const fs::path& directory, const ExportedTree& tree,
                    const Commit& commit) {
  tree.switch_to(commit);
  // These would lead the build back to the user's own files.
  const Variables variables{{"KERNEL_BUDGET_MODE", "record"},
                            {"KERNEL_BUDGET_RECORDS", ""},
                            {"PWD", directory},
                            {"GIT_DIR", ""},
                            {"GIT_WORK_TREE", ""},
                            {"GIT_INDEX_FILE", ""}};
  const Captured result = run_captured({"/bin/sh", "-c", command}, directory, variables, &tree.guardian());
  if (!result.exit.ok()) {
    throw Error("the build fails: {}", trim(result.both()).empty()
                                           ? sprint("exit status {}", result.exit.code)
                                           : first_complaint(result.both()));
  }
}

} // namespace kb
