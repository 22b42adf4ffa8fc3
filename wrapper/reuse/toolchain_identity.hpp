#pragma once

#include "compiler/invocation.hpp"

namespace kb {

/// What stands behind a command's compiler. If any of it changes, so may the output.
struct ToolchainIdentity {
  std::vector<fs::path> files; ///< The programs that a compile runs, and their data. Some may not exist.
  std::string steps;           ///< nvcc's dry run, if the compiler is only a front for it.
};

/// A script or a cache's link in front of nvcc is run once, with --dryrun, to learn which toolkit and flags
/// it passes on. Nothing if the compiler is a front that cannot be seen through.
std::optional<ToolchainIdentity> identify_toolchain(const Invocation& invocation);

} // namespace kb
