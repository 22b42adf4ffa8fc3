#pragma once

#include "sys/file.hpp"

namespace kb {

/// A view of a project's files, so that code which judges them need not ask the disk.
struct SourceTree {
  std::function<bool(const fs::path&)> has_file;
  std::function<fs::path(const fs::path&)> without_links;
};

/// The files as they are on this machine now.
const SourceTree& working_tree();

} // namespace kb
