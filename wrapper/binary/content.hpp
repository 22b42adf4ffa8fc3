#pragma once

#include "sys/file.hpp"

// What a file is. The command line, folders, archives and build directories all ask here, so that what one of
// them reads, each of them does.

namespace kb {

enum class Content : std::uint8_t {
  other,
  host_object,
  host_library,  ///< What is made of objects: an `ar` archive, a shared library or a program.
  device_binary, ///< A cubin or a fatbin.
  cupy_entry,
  ptx,
  package, ///< A zip or tar archive, a Debian package, or a compressed file.
  suspect, ///< We cannot read it, and it may hold device code; see why_unreadable().
};

/// How much of a file's start content_of() needs.
constexpr std::size_t k_head_size = 4096;

/// The first bytes decide. Only where they are of no known kind does the name count, so that a file which is
/// damaged at its start is not passed over.
Content content_of(const fs::path& name, std::string_view head);

/// For a Content::suspect: what it is, with the remedy. Empty if it turns out to have no device code.
std::string why_unreadable(const fs::path& name, std::string_view bytes);

/// By the names of its sections and symbols, whatever its format.
bool mentions_fatbin(std::string_view bytes);

/// Whether the name is that of an archive for software, as opposed to data that happens to be zipped.
bool is_named_as_package(const fs::path& name);

enum class Compression : std::uint8_t { none, gzip, other };
Compression compression_of(std::string_view head);
/// "k.cubin" for "k.cubin.gz".
fs::path uncompressed_name(const fs::path& name);
bool is_tar(std::string_view head);

} // namespace kb
