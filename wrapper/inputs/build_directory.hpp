#pragma once

#include "inputs/inputs.hpp"

namespace kb {

/// All device code of a build: each piece has a record, is a gap, or is left out for a reason.
struct BuildContents {
  std::vector<Record> records;
  std::vector<Unmeasured> gaps; ///< `source` is the path of the object or library.
  std::vector<LeftOut> left_out;
  fs::path budget; ///< The one that the CMake module names.
};

/// Starts from the files that are there. The build system's own list adds the objects that are not built yet.
BuildContents read_build_directory(const fs::path& directory, const InputOptions& options);

/// Takes out the records of device links that took in another version of some object under `directory`.
std::vector<Record> take_stale_links(std::vector<Record>& records, const fs::path& directory);
constexpr const char* k_stale_link_reason = "it linked objects that have been built again since";

bool is_intermediate_output(const fs::path& object);

} // namespace kb
