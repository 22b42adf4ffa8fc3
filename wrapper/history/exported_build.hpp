#pragma once

#include "history/exported_tree.hpp"
#include "replay/replayer.hpp"
#include "sys/error.hpp"

#include <set>

// Building a past commit in an exported tree: by a replay of today's compile, or by the user's own command.

namespace kb {

constexpr std::string_view k_replay_limits = "A replay uses today's flags, toolkit, generated headers and "
                                             "submodules at every commit, so it cannot see a "
                                             "change to those. --build COMMAND runs the real build instead.";

/// A recorded compile of a source that git holds.
struct TrackedCompile {
  Replay replay;
  TrustedNvcc nvcc;
  std::string source; ///< Today's name, from the repository's root.
};

/// Plans the compile that made `kernel`. An Error if no commit could be tried that way. Adds to `caveats` how
/// the replay differs from the build.
TrackedCompile plan_tracked_compile(const Repository& repository, const Roots& roots,
                                    const SourceCommand& command, const Kernel& kernel,
                                    std::vector<std::string>& caveats);

/// `replay`, reading from `tree`, which has `commit`. `source` is the name that the source has there.
Replay exported_replay(Replay replay, const ExportedTree& tree, const Commit& commit,
                       const std::string& source);

/// What a replay in `tree` failed with, in the paths of the commit.
std::string exported_complaint(const Error& error, const ExportedTree& tree);

/// The files of the repository that went into a compile, from its root.
struct ExportedInputs {
  std::set<std::string> own;      ///< The commit's.
  std::set<std::string> borrowed; ///< Those that came from the checkout instead.
};

/// `files` are as the compiler named them.
ExportedInputs exported_inputs(const std::vector<std::string>& files, const ExportedTree& tree);
/// The caveat that lists them.
std::string borrowed_text(const std::set<std::string>& borrowed);

/// Where a path of the checkout is in the tree. An Error if it is outside the repository.
fs::path exported_path(const fs::path& path, const ExportedTree& tree);

/// Switches `tree` to `commit`, and runs a shell command in `directory`. An Error if that fails.
void build_exported(const std::string& command, const fs::path& directory, const ExportedTree& tree,
                    const Commit& commit);

} // namespace kb
