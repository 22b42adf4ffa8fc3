#pragma once

#include "sys/file.hpp"
#include "sys/parallel.hpp"

// Wheels, zip and tar archives. `ar` archives are binaries.

namespace kb {

/// Whether a file that starts with `head` is a zip or tar archive, or is compressed as a tar archive may be.
bool looks_like_package(std::string_view head);
/// Whether the name says that it is one. Many data formats are zip archives too, and are better left shut.
bool is_named_as_package(const fs::path& file);

/// Unpacks an archive and the archives in it, within one set of limits.
class PackageUnpacker {
public:
  /// Is told a member's name and its first bytes.
  using Filter = std::function<bool(const fs::path& name, std::string_view head)>;

  static constexpr int k_max_depth = 4;

  explicit PackageUnpacker(const fs::path& outermost);

  /// A new scratch folder with the regular files that `is_wanted` accepts; it has no links, and no member can
  /// land outside it. `label` is for errors, and `depth` is 1 for the outermost archive.
  fs::path unpack(const fs::path& file, const std::string& label, int depth, const Filter& is_wanted,
                  const Progress& progress);

private:
  class Reading;

  std::uint64_t m_max_bytes;
  std::uint64_t m_bytes = 0;
  std::size_t m_members = 0;
};

} // namespace kb
