#pragma once

#include "sys/file.hpp"

// A record's word is never enough to run a program. These find the programs that the user's own environment
// vouches for, and the record only picks among them.

namespace kb {

struct TrustedNvcc {
  fs::path program;
  std::string toolkit;
};

/// KERNEL_BUDGET_NVCC; else, of the nvccs on PATH, in CUDACXX, CUDA_HOME or CUDA_PATH, or under /usr/local,
/// the recorded one or another of that toolkit. An Error that says what to set if there is none.
TrustedNvcc trusted_nvcc(const fs::path& recorded, std::string_view toolkit);

/// The C++ compiler or the folder on PATH that a recorded -ccbin stands for; empty if there is none.
fs::path trusted_host_compiler(const fs::path& recorded);

} // namespace kb
