#pragma once

#include "store/module_state.hpp"
#include "store/record.hpp"
#include "sys/parallel.hpp"

namespace kb {

/// The records of a build's current CUDA objects and device links.
struct BuildContents {
  std::vector<Record> records;
  std::vector<Unmeasured> gaps; ///< The objects that have no record; `source` is the object's path.
  fs::path budget;              ///< The one that the CMake module names.
};

/// Takes the objects from the module's list, else from compile_commands.json, else from the records found
/// whose source still exists. `variant` picks one configuration of the module's.
BuildContents read_build_directory(const fs::path& directory, const std::optional<std::string>& variant,
                                   const Progress& progress = {});

/// Drops the records of device links that took in another version of some object under `directory`.
void drop_stale_links(std::vector<Record>& records, const fs::path& directory);
bool is_intermediate_output(const fs::path& object);

/// Every record under `directory`.
std::vector<fs::path> find_records(const fs::path& directory);

} // namespace kb
