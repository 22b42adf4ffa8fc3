#pragma once

#include "sys/process.hpp"

namespace kb {

enum class Tool : std::uint8_t { nvcc, clang, ptxas, other };

/// A command line, cut at the compiler.
struct Launch {
  Argv launchers; ///< A compiler cache, say.
  std::string compiler;
  Argv arguments;
  Tool tool = Tool::other;

  Argv argv() const;
};

/// A program with an unfamiliar name counts as nvcc if it is given a CUDA source.
Launch split_launch(const Argv& argv);

bool is_cache(const fs::path& program);
/// Whether `program` is some copy of this tool, under whatever name.
bool is_wrapper(const fs::path& program);

/// The nvcc that the drop-in stands for: KERNEL_BUDGET_NVCC, else the next one on PATH that is not this tool.
/// `nested` says that a wrapper further out is running, perhaps through a cache's own link named nvcc.
fs::path real_nvcc(bool nested = false);

/// "13.0", from the compiler's own mouth; empty if it will not say.
std::string ask_toolkit(const Launch& launch);

} // namespace kb
