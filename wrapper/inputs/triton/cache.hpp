#pragma once

#include "inputs/folder_listing.hpp"
#include "sys/parallel.hpp"

namespace kb {

/// Reads every entry of Triton's cache that these folders have, and takes its files out of them.
Measurements take_triton_entries(std::vector<ListedFolder>& folders, const Progress& progress);

/// Whether take_triton_entries() may need a file of that name, besides the cubins.
bool may_describe_triton_kernel(const fs::path& name);

/// Reads the one entry that the cubin belongs to.
Measurements read_triton_cubin(const fs::path& cubin);

} // namespace kb
