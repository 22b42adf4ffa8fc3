#pragma once

#include "explain/study.hpp"
#include "history/exported_tree.hpp"
#include "inputs/inputs.hpp"

#include <set>

namespace kb {

/// The kernel that `blame` follows, as the user's build has it.
struct Suspect {
  Kernel kernel;
  std::vector<Kernel> neighbours; ///< All of its source and build, itself too. They tell a rename.
  Roots roots;
};

/// The kernel as one commit builds it.
struct CommitTrial {
  KernelStudy study; ///< Its paths are those of the user's checkout, and its texts those of the commit.
  std::optional<std::set<std::string>> inputs; ///< The commit's files that went into it, if that is known.
  std::set<std::string> borrowed;              ///< The files that came from the checkout instead.
};

/// Builds the kernel at a commit. An Error says why that commit cannot tell.
using TrialRunner = std::function<CommitTrial(const Commit&)>;

/// Repeats the recorded compile in `tree`. An Error if no commit could be tried that way. Adds to `caveats`
/// how the replay differs from the build. `tree` and `suspect` must outlive the result.
TrialRunner replaying_runner(const ExportedTree& tree, const Suspect& suspect, const SourceCommand& command,
                             std::vector<std::string>& caveats);

/// Runs a shell command at the working directory's place in `tree`, and reads `build` at its place there.
TrialRunner building_runner(const ExportedTree& tree, const Suspect& suspect, const std::string& command,
                            const fs::path& build, bool may_compile_for_lines);

} // namespace kb
