#pragma once

#include "inputs/found_files.hpp"

// Wheels, zip and tar archives, Debian packages and compressed files. Other `ar` archives are binaries.

namespace kb {

/// Unpacks an archive and the archives in it, within one set of limits.
class PackageUnpacker {
public:
  /// Is told a member's name and its first bytes.
  using Filter = std::function<bool(const fs::path& name, std::string_view head)>;

  explicit PackageUnpacker(const fs::path& outermost);

  /// A new scratch folder with the regular files that `is_wanted` accepts; it has no links, and no member can
  /// land outside it. Every checksum is checked, of the other members too, since damage may have changed the
  /// first bytes. `depth` is 1 for the outermost archive.
  fs::path unpack(const FoundFile& package, int depth, const Filter& is_wanted, const Progress& progress);

private:
  class Reading;

  std::uint64_t m_max_bytes;
  std::uint64_t m_bytes = 0;
  std::size_t m_members = 0;
};

} // namespace kb
