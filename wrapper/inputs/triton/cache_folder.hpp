#pragma once

#include "inputs/triton/entry.hpp"

namespace kb {

/// What one folder has that concerns Triton. Links to folders are not followed.
struct CacheFolder {
  std::vector<TritonFiles> compiles; ///< Triton leaves one in a folder, and none if it failed.
  bool is_alone = false;             ///< The folder has the files of one compile, failed or not, and no more.
  std::vector<std::string> own_files; ///< Otherwise, the paths of the compiles' code.
  bool has_files = false;
  std::vector<std::string> subfolders;
  std::vector<std::string> autotune_records;
  std::vector<std::string> best_configs;
};

/// A folder that cannot be listed has nothing.
CacheFolder list_cache_folder(const std::string& path);

/// Whether the folder is one that TRITON_CACHE_DIR named. It is quick, as it enters only folders named by a
/// hash.
bool is_triton_cache(const std::string& path);
/// Whether the folder is an entry of Triton's cache, or has one anywhere under it.
bool holds_triton_entry(const std::string& path);

} // namespace kb
