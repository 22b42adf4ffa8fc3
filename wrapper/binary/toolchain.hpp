#pragma once

#include "binary/elf_file.hpp"
#include "model/arch.hpp"

namespace kb::binary {

/// What a cubin says about how it was made.
struct Toolchain {
  Arch arch;
  int version = 0; ///< 129 for CUDA 12.9; zero if unknown.
  bool relocatable = false;
  bool linked = false; ///< Made by nvlink.
};

Toolchain read_toolchain(const ElfFile& cubin);

} // namespace kb::binary
