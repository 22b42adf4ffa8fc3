#pragma once

#include "inputs/build_files.hpp"
#include "inputs/inputs.hpp"

// Folders and archives that no build system accounts for: whatever device code is there is measured.

namespace kb {

/// Reads the binaries, CuPy's files, PTX and archives in and under `folder`, but not the files and folders
/// that another reader has taken. False if it adds nothing.
bool read_loose_files(const fs::path& folder, const InputOptions& options, RawInputs& inputs,
                      const PathTest& is_taken = {});

/// The same for a wheel, a zip or a tar archive.
bool read_package(const fs::path& file, const std::string& label, const InputOptions& options,
                  RawInputs& inputs);

} // namespace kb
