#pragma once

#include "sys/file.hpp"

#include <vector>

// What the CMake module tells us, in BUILD/CMakeFiles/kernel-budget. It is in files rather than on the
// compile commands, because Ninja would rebuild everything for a changed command.

namespace kb {

struct ModuleSettings {
  fs::path build;          ///< Where the build directory is.
  fs::path original_build; ///< Where it was made; another place if it has been copied.
  fs::path budget;         ///< It may not exist yet.
  std::string mode;
  bool makefiles = false;
  std::vector<std::string> variants;

  /// Touching it makes the build run the target's compile and link commands again.
  fs::path trigger(std::string_view target, std::string_view variant) const;
  /// Says what the targets were last checked under.
  fs::path stamp(std::string_view variant) const;
  fs::path target_list(std::string_view variant) const;
};

struct ModuleTarget {
  std::string name;
  std::vector<fs::path> objects; ///< The CUDA ones.
  std::vector<fs::path> other_objects;
  std::vector<fs::path> links; ///< Where its device link may put its output.
};

/// Empty if the module does not manage `build`.
std::optional<ModuleSettings> read_module_settings(const fs::path& build);
std::vector<ModuleTarget> read_module_targets(const ModuleSettings& settings, std::string_view variant);

} // namespace kb
