#pragma once

#include "history/code_changes.hpp"
#include "history/exported_build.hpp"

// Which commits give a compile other inputs. Only the preprocessor runs for that, and only after a commit
// that may have.

namespace kb {

/// One recorded compile, for one architecture.
struct CompileUnit {
  TrackedCompile compile;
  Kernel model; ///< Has the source, variant and architecture of its kernels today.
};

/// A unit's inputs at some commit.
struct SourceVersion {
  std::string key;       ///< The same for equal inputs and flags. Empty if there is no source, or a problem.
  std::string source;    ///< What the source is called there.
  std::size_t place = 0; ///< Of that commit in the range.
  std::string problem;   ///< Why the inputs are not known.
};

/// What one commit did to one unit.
struct VersionStep {
  const CompileUnit* unit = nullptr;
  SourceVersion before;
  SourceVersion after;
};

struct SourceVersions {
  std::vector<std::vector<VersionStep>> steps; ///< For each commit; none for a unit that it left alone.
  std::set<std::string> borrowed;              ///< See ExportedInputs.
};

/// `untracked` is for ExportedTree::switch_to(). The result points into `units`.
SourceVersions find_source_versions(const CodeSurvey& survey, const std::vector<CompileUnit>& units,
                                    std::span<const std::string> untracked);

} // namespace kb
