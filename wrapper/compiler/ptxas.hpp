#pragma once

#include "model/arch.hpp"
#include "model/kernel.hpp"
#include "sys/process.hpp"

namespace kb {

/// The ptxas beside KERNEL_BUDGET_NVCC if that is a path, else the one on PATH; empty if there is none.
fs::path find_ptxas();

/// The real architectures that it compiles for, rising, without those that have a suffix.
std::vector<Arch> ptxas_architectures(const fs::path& ptxas);

/// "sm_90a"
std::string arch_text(Arch arch);

/// Compiles `ptx` into `cubin` and measures it. If ptxas refuses, the Error quotes it, and names no file.
Measurements assemble_ptx(const fs::path& ptxas, const fs::path& ptx, Arch arch, const fs::path& cubin,
                          const Guardian& guardian);

} // namespace kb
