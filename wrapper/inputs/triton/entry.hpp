#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"

// Triton keeps each compile in a folder named by a hash, as NAME.cubin, NAME.json, NAME.ttir and so on.

namespace kb {

constexpr std::size_t k_max_triton_file = 256 * k_mib;

/// One compile.
struct TritonEntry {
  std::string stem;          ///< The path of its files, without their extension.
  Measurements measurements; ///< One kernel, or the reason why there is none.
  Figure max_registers;      ///< Its maxnreg option.
  bool is_trial = false;     ///< torch.compile built it only to time it.

  /// Null if it is unmeasured.
  Kernel* kernel() { return measurements.kernels.empty() ? nullptr : measurements.kernels.data(); }
  /// The name of its folder.
  std::string_view hash() const;
};

/// Whether the file is the JSON that Triton writes beside a cubin.
bool is_triton_metadata(const fs::path& file);

/// Reads STEM.cubin and STEM.json. `has_ir` says that there is a STEM.ttir.
TritonEntry read_triton_entry(std::string stem, bool has_ir);

} // namespace kb
