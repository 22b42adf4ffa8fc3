#pragma once

#include "inputs/folder_listing.hpp"
#include "inputs/found_files.hpp"

// The search of a folder or an archive, and of all archives in it, for whatever may be device code.

namespace kb {

struct FoundCode {
  std::vector<FoundFile> files;     ///< None is a package: its members stand in for it.
  std::vector<fs::path> records;    ///< Sorted.
  std::vector<Measurements> triton; ///< The entries of Triton's cache, whose files are not among `files`.
  std::vector<fs::path> profiles;   ///< Folders, whose files are not among them either.
  Measurements aside;               ///< What is left out, or cannot be opened.
};

enum class Packages : std::uint8_t {
  shut,
  lenient, ///< One that cannot be unpacked is unmeasured.
  strict,  ///< The same, unless it is named as a package of software: then it is an Error.
};

FoundCode search_folder(FolderListing listing, Packages packages, const Progress& progress);

/// An Error if it cannot be unpacked.
FoundCode search_package(const FoundFile& package, const Progress& progress);

/// Moves all of it into `inputs`, as code that no build accounts for. If it has no code, it is left as it is,
/// and the result is false.
bool read_loose_code(FoundCode& found, const InputOptions& options, RawInputs& inputs);

} // namespace kb
