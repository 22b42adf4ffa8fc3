#pragma once

#include "binary/reader.hpp"
#include "inputs/inputs.hpp"

// The driver compiles PTX when it loads it. The toolkit's ptxas gives an estimate of what it will make.

namespace kb {

/// PTX with kernels, and no machine code beside it for its own architecture.
struct PtxModule {
  std::string label; ///< For messages: the file that holds it.
  std::string gap_source;
  std::vector<DeviceImage> versions; ///< The same code for one or more virtual architectures.
};

/// How to read a binary so that take_ptx_modules() finds its PTX.
ReadOptions read_options_for(const InputOptions& options, const fs::path& file);

/// Takes out of `images` the PTX that was set aside for ptxas.
std::vector<PtxModule> take_ptx_modules(std::vector<DeviceImage>& images, const std::string& label,
                                        const std::string& gap_source);

/// Runs ptxas on all cores. For each module, a record for each architecture: its kernels, or why it has none.
std::vector<std::vector<Record>> estimate_ptx(const std::vector<PtxModule>& modules,
                                              const InputOptions& options);

/// Tells those who read that PTX is unmeasured how to measure it.
void advise_on_ptx(std::vector<Unmeasured>& gaps);

} // namespace kb
