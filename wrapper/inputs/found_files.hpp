#pragma once

#include "binary/content.hpp"
#include "binary/reader.hpp"
#include "inputs/inputs.hpp"
#include "sys/error.hpp"

namespace kb {

/// A file that may hold device code.
struct FoundFile {
  fs::path path;     ///< Where it can be read.
  std::string place; ///< Where the user has it: the same, or as in "/dist/old.whl(pkg/_C.so)".
  fs::path name;     ///< Its path in its folder or archive; empty if it was given by itself.
  Content content = Content::other;

  bool is_member() const { return !name.empty() && place != path; }
  /// For messages.
  std::string label() const { return printable(display_path(place)); }
  /// The message of an error about this file, without the file's name in front.
  std::string problem_in(const Error& error) const;
};

/// An Error if it cannot be read.
std::vector<DeviceImage> images_in(const FoundFile& file, const ReadOptions& how);

/// Reads them on all cores, and adds a record for each that has device code. False if none has.
bool read_found_files(const std::vector<FoundFile>& files, const InputOptions& options, RawInputs& inputs);

} // namespace kb
