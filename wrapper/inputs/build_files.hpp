#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"

namespace kb {

/// What is really in a build directory. Each list is sorted.
struct BuildFiles {
  std::vector<fs::path> records;
  std::vector<fs::path> objects;   ///< With cubins and fatbins: what one command makes of its sources.
  std::vector<fs::path> libraries; ///< Archives, shared libraries and programs: what is made of objects.
  std::vector<LeftOut> left_out;   ///< Folders that were not entered.
  std::vector<Unmeasured> unreadable;
};

/// Files are told apart by their first bytes, whatever their names. Most have no device code.
BuildFiles find_build_files(const fs::path& directory);

/// Every record under `directory`, sorted.
std::vector<fs::path> find_records(const fs::path& directory);

} // namespace kb
