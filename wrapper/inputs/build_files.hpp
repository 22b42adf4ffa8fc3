#pragma once

#include "inputs/folder_listing.hpp"

namespace kb {

bool is_record_name(std::string_view name);

/// Every record under `directory`, sorted.
std::vector<fs::path> find_records(const fs::path& directory);

/// Whether something was or will be compiled there, so that its device code must have records: it has the
/// files of a build system, or anywhere below it a record, a CUDA object, or the top of a CMake build.
bool is_build_directory(const FolderListing& listing);

} // namespace kb
