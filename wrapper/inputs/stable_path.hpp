#pragma once

#include "sys/file.hpp"

namespace kb {

/// The path of a file in a folder or an archive, as it can stand in a baseline.
struct StablePath {
  /// Without versions, Python's tags and hashes: "pkg-1.2/_C.cpython-312-x86_64-linux-gnu.so" is "pkg/_C.so".
  /// Empty if the file is named by a hash alone.
  std::string path;
  std::string marks; ///< The versions and hashes that were taken out. They tell files of one `path` apart.
};

StablePath stable_path(const fs::path& relative);

} // namespace kb
