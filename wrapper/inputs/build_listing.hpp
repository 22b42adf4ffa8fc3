#pragma once

#include "sys/file.hpp"

#include <set>

namespace kb {

/// What a build system says that it builds. It tells what is missing; what is there speaks for itself.
struct BuildListing {
  std::set<fs::path> expected;            ///< The CUDA objects that a finished build has.
  std::set<fs::path> gated;               ///< All objects and device links of the CMake module's targets.
  std::set<fs::path> other_configuration; ///< Those of `gated` in a configuration that was not asked for.
  fs::path budget;                        ///< The CMake module's; empty if it does not manage the build.
  bool keeps_sources = false;             ///< Unlike make, the build system never deletes a source it needs.

  bool is_from_module() const { return !budget.empty(); }
};

/// From the CMake module, else from compile_commands.json. `variant` picks a configuration of the module's.
BuildListing read_build_listing(const fs::path& directory, const std::optional<std::string>& variant);

} // namespace kb
