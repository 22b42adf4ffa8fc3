#pragma once

#include "inputs/code_search.hpp"

namespace kb {

/// All device code of a build: each piece has a record, is a gap, or is left out for a reason.
struct BuildContents {
  std::vector<Record> records;
  FoundCode loose; ///< What no CUDA compiler's record could describe, such as PTX and Triton's cache.
  Measurements
      aside;       ///< The gaps, whose `source` is the path of the object or library, and what is left out.
  fs::path budget; ///< The one that the CMake module names.
};

/// Starts from the files that are there. The build system's own list adds the objects that are not built yet.
BuildContents read_build_directory(const fs::path& directory, FoundCode found, const InputOptions& options);

/// Takes out the records of device links that took in another version of some object under `directory`.
std::vector<Record> take_stale_links(std::vector<Record>& records, const fs::path& directory);
constexpr const char* k_stale_link_reason = "it linked objects that have been built again since";

bool is_intermediate_output(const fs::path& object);

} // namespace kb
