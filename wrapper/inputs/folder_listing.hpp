#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"

namespace kb {

struct ListedFolder {
  fs::path path;
  std::vector<std::string> files; ///< Sorted. Links to files are among them, and so are broken links.
};

/// A folder and all that is under it, through links too. Each folder is there once.
struct FolderListing {
  fs::path top;
  std::vector<ListedFolder> folders;
  Measurements aside; ///< The folders that are left out, or cannot be opened.

  /// The paths of all files, sorted.
  std::vector<fs::path> paths() const;
};

FolderListing list_folder(const fs::path& top);

/// The gap for a file or folder that cannot be opened.
Unmeasured closed_to_us(const fs::path& path);

/// False for git's own folder, and for those in which a build system tries the compiler.
bool may_hold_outputs(const fs::path& folder);

} // namespace kb
