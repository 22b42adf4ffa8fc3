#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"

// Triton keeps each compile in a folder named by a hash, as NAME.cubin, NAME.json, NAME.ttir and so on.

namespace kb {

constexpr std::size_t k_max_triton_file = 256 * k_mib;

/// The files of one compile.
struct TritonFiles {
  std::string folder;
  std::string name;
  std::string_view ir_extension; ///< Empty if no intermediate code was kept.
  bool has_cubin = false;
  bool has_metadata = false;

  std::string path(std::string_view extension) const;
};

struct TritonEntry {
  TritonFiles files;
  std::string hash;
  std::optional<Kernel> kernel;
  std::string_view problem;     ///< Why there is no kernel.
  Figure max_registers;         ///< Its maxnreg option.
  std::int64_t asked_warps = 0; ///< Its num_warps option. Warp specialisation adds more.
  std::string version;          ///< Triton's.
};

/// Whether the file is the JSON that Triton writes beside a cubin.
bool is_triton_metadata(const std::string& path);

/// The Python file that defines the kernel; empty if it is not on this machine.
std::string python_text_of(const Kernel& kernel);

/// A damaged file is an Error.
TritonEntry read_triton_entry(TritonFiles files);

} // namespace kb
