#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"

namespace kb {

using PathTest = std::function<bool(const fs::path&)>;

/// The regular files in and under a folder, each once. Each list of paths is sorted.
struct FolderListing {
  std::vector<fs::path> files;
  std::vector<fs::path> records;
  std::vector<LeftOut> left_out; ///< Folders that were not entered.
  std::vector<Unmeasured> unreadable;
};

/// Passes over the files and folders that `is_taken` accepts, if it is set.
FolderListing list_folder(const fs::path& directory, const PathTest& is_taken);

/// The gap for a file or folder that cannot be opened.
Unmeasured closed_to_us(const fs::path& path);

/// Whether the folder itself has the files of a build system.
bool has_build_files(const fs::path& folder);

/// Whether something was or will be compiled there, so that its device code must have records: it has those
/// files, or anywhere below them a record, a CUDA object, or the top of a CMake or Meson build.
bool is_build_directory(const fs::path& folder);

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
