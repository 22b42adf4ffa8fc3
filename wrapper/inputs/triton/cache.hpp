#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"
#include "sys/parallel.hpp"

#include <unordered_set>

namespace kb {

struct TritonCache {
  Measurements measurements;
  std::unordered_set<std::string> taken; ///< The folders and files that are accounted for.
};

/// Reads every entry of Triton's in or under `folder`, which is an absolute path.
TritonCache read_triton_cache(const fs::path& folder, const Progress& progress);

/// Whether read_triton_cache() may need a file of that name, besides the cubins.
bool may_describe_triton_kernel(const fs::path& name);

/// Reads the one entry that the cubin belongs to.
Measurements read_triton_cubin(const fs::path& cubin);

} // namespace kb
