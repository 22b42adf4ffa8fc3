#pragma once

#include "inputs/inputs.hpp"

namespace kb {

/// A file that may hold device code, and that no command of ours made.
struct FoundFile {
  fs::path path;     ///< Where it can be read.
  std::string label; ///< For messages: "old.whl(pkg/_C.so)".
  fs::path name;     ///< Its path in its folder or archive; empty if it was given by itself.
};

/// By its name and its first bytes: a binary, a file of CuPy's, or PTX.
bool may_hold_device_code(const fs::path& name, std::string_view head);

/// Reads them on all cores, and adds a record for each that has device code. False if none has.
bool read_found_files(const std::vector<FoundFile>& files, const InputOptions& options, RawInputs& inputs);

} // namespace kb
