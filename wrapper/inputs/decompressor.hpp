#pragma once

#include "binary/content.hpp"
#include "sys/error.hpp"

#include <memory>

struct archive;
struct gzFile_s; // NOLINT(readability-identifier-naming): zlib's

namespace kb {

using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;

/// `reason` is a library's, and may be null.
Error unpacking_error(std::string_view label, const char* reason);

/// The bytes of a compressed file, a piece at a time. Its checksum is checked when its end is read.
class Decompressor {
public:
  Decompressor(const fs::path& file, Compression compression, std::string label);

  /// Valid until the next call; empty at the end.
  std::string_view next();
  /// How much of the file has been used.
  std::size_t position() const;

private:
  std::string m_label;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> m_gzip; ///< libarchive ignores gzip's checksum.
  ArchiveHandle m_other;
  std::string m_buffer;
};

} // namespace kb
