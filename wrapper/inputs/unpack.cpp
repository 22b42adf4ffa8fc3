#include "inputs/unpack.hpp"

#include "inputs/decompressor.hpp"
#include "sys/scratch.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include <algorithm>
#include <clocale>
#include <cstring>

namespace kb {

namespace {

constexpr std::uint64_t k_max_expanded = std::uint64_t{32} << 30;
constexpr std::uint64_t k_free_expansion = 256 * k_mib;
constexpr std::uint64_t k_max_expansion_ratio = 200;
constexpr std::size_t k_max_members = 200'000;
constexpr int k_max_depth = 4;
constexpr std::size_t k_unpack_chunk = std::size_t{1} << 18;

/// The name without what would lead out of the folder that it is unpacked into.
fs::path confined_name(const char* name) {
  fs::path path;
  for (const std::string_view part : split(name == nullptr ? "" : name, '/')) {
    if (part != "." && part != "..") {
      path /= part;
    }
  }
  return path.empty() ? "unnamed" : path;
}

/// Gives the next bytes of a member; none at its end.
using Chunks = std::function<std::string_view()>;

} // namespace

/// libarchive gives a member no name if the locale cannot spell it.
class Utf8Locale {
public:
  Utf8Locale() : m_own(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), m_earlier(uselocale(m_own)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(m_earlier);
    if (m_own != nullptr) {
      freelocale(m_own);
    }
  }

private:
  locale_t m_own;
  locale_t m_earlier;
};

/// One pass over one archive.
class PackageUnpacker::Reading {
public:
  Reading(PackageUnpacker& totals, const FoundFile& package, const Filter& is_wanted,
          const Progress& progress)
      : m_totals(totals), m_package(package), m_label(package.label()), m_is_wanted(is_wanted),
        m_progress(progress), m_archive(archive_read_new(), archive_read_free) {
    archive_read_support_format_tar(handle());
  }

  fs::path unpack() {
    fs::create_directory(m_folder);
    if (const Compression compression = compression_of(read_head(m_package.path, k_head_size));
        compression != Compression::none) {
      m_stream.emplace(m_package.path, compression, m_label);
      unpack_compressed(*m_stream);
    } else {
      // A zip archive is read by its index, so that one which is cut short does not pass for a smaller one.
      archive_read_support_format_zip_seekable(handle());
      archive_read_support_format_ar(handle());
      check(archive_read_open_filename(handle(), m_package.path.c_str(), k_unpack_chunk), m_label);
      unpack_members();
    }
    return m_folder;
  }

private:
  archive* handle() const { return m_archive.get(); }

  void check(la_ssize_t status, const std::string& label) const {
    if (m_stream_failure) {
      std::rethrow_exception(m_stream_failure);
    }
    if (status < ARCHIVE_OK) {
      throw unpacking_error(label, archive_error_string(handle()));
    }
  }

  /// It is a tar archive, or one file, which keeps the package's place in its folder.
  void unpack_compressed(Decompressor& stream) {
    const Chunks rest = [&] { return stream.next(); };
    const fs::path name = m_package.name.empty() ? m_package.path.filename() : m_package.name;
    m_first_chunk = stream.next();
    if (!is_tar(m_first_chunk)) {
      unpack_member(uncompressed_name(name), m_first_chunk, rest);
      return;
    }
    check(archive_read_open(handle(), this, nullptr, feed_tar, nullptr), m_label);
    unpack_members();
    pass_on(rest(), rest, nullptr); // The checksum comes after the end of the tar archive.
  }

  static la_ssize_t feed_tar(archive*, void* self, const void** bytes) {
    Reading& reading = *static_cast<Reading*>(self);
    try {
      std::string_view chunk = std::exchange(reading.m_first_chunk, {});
      chunk = chunk.empty() && reading.m_stream ? reading.m_stream->next() : chunk;
      *bytes = chunk.data();
      return std::ssize(chunk);
    } catch (const Error&) {
      reading.m_stream_failure = std::current_exception(); // It must not fly through libarchive.
      return ARCHIVE_FATAL;
    }
  }

  void unpack_members() {
    const std::size_t size = fs::file_size(m_package.path);
    while (archive_entry* entry = next_member()) {
      require_room(archive_entry_size(entry));
      const fs::path name = confined_name(archive_entry_pathname(entry));
      const Chunks chunks = [&] {
        const la_ssize_t got = archive_read_data(handle(), m_buffer.data(), m_buffer.size());
        check(got, label_of(name));
        return std::string_view(m_buffer.data(), got);
      };
      if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr) {
        unpack_member(name, chunks(), chunks);
      } else {
        count_bytes(archive_entry_size(entry));
      }
      if (m_progress) {
        m_progress(
            std::min<std::size_t>(m_stream ? m_stream->position() : archive_filter_bytes(handle(), -1), size),
            size);
      }
    }
  }

  archive_entry* next_member() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle(), &entry);
    check(status == ARCHIVE_WARN ? ARCHIVE_OK : status, m_label);
    if (status == ARCHIVE_EOF) {
      return nullptr;
    }
    if (++m_totals.m_members > k_max_members) {
      throw Error("{}: it has over {} members, the limit; unpack it yourself and give the folder", m_label,
                  k_max_members);
    }
    return entry;
  }

  void require_room(std::uint64_t bytes) const {
    if (bytes > m_totals.m_max_bytes - m_totals.m_bytes) {
      throw Error(
          "{}: it expands to over {} MiB, the limit for an archive of its size; unpack it yourself and "
          "give the folder",
          m_label, m_totals.m_max_bytes / k_mib);
    }
  }

  void count_bytes(std::uint64_t bytes) {
    require_room(bytes);
    m_totals.m_bytes += bytes;
  }

  std::string label_of(const fs::path& member) const {
    return sprint("{}({})", m_label, printable(member.native()));
  }

  void unpack_member(const fs::path& name, std::string_view first, const Chunks& rest) {
    if (!m_is_wanted(name, first.substr(0, k_head_size))) {
      pass_on(first, rest, nullptr);
      return;
    }
    const fs::path path = m_folder / name;
    std::error_code shown_by_open;
    fs::create_directories(path.parent_path(), shown_by_open);
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (file.get() < 0 || !pass_on(first, rest, &file)) {
      throw Error("{}: cannot unpack it into {}: {}", label_of(name), fs::temp_directory_path().native(),
                  std::strerror(errno));
    }
    // `explain` compares this with the time of the source. Wheels give their members a made-up one.
    fs::last_write_time(path, fs::last_write_time(m_package.path));
  }

  /// Reads to the end, and writes it all to `file` unless that is null. False if the writing fails.
  bool pass_on(std::string_view chunk, const Chunks& rest, const Descriptor* file) {
    for (; !chunk.empty(); chunk = rest()) {
      count_bytes(chunk.size());
      if (file != nullptr && !write_all(file->get(), chunk)) {
        return false;
      }
    }
    return true;
  }

  PackageUnpacker& m_totals;
  const FoundFile& m_package;
  std::string m_label;
  const Filter& m_is_wanted;
  const Progress& m_progress;
  fs::path m_folder = new_scratch_path();
  Utf8Locale m_locale;
  std::optional<Decompressor> m_stream;
  std::string_view m_first_chunk; ///< Of the stream, until libarchive has had it.
  std::exception_ptr m_stream_failure;
  ArchiveHandle m_archive;
  std::vector<char> m_buffer = std::vector<char>(k_unpack_chunk);
};

PackageUnpacker::PackageUnpacker(const fs::path& outermost)
    : m_max_bytes(std::min<std::uint64_t>(k_max_expanded, k_free_expansion + k_max_expansion_ratio *
                                                                                 fs::file_size(outermost))) {}

fs::path PackageUnpacker::unpack(const FoundFile& package, int depth, const Filter& is_wanted,
                                 const Progress& progress) {
  if (depth > k_max_depth) {
    throw Error("{}: archives are nested over {} deep, the limit; unpack the outer ones yourself",
                package.label(), k_max_depth);
  }
  return Reading(*this, package, is_wanted, progress).unpack();
}

} // namespace kb
