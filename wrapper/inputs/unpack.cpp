#include "inputs/unpack.hpp"

#include "sys/error.hpp"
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
constexpr std::size_t k_member_head = 4096;
constexpr std::size_t k_unpack_chunk = std::size_t{1} << 18;

bool is_zip(std::string_view head) {
  return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

bool is_compressed(std::string_view head) {
  const bool is_bzip2 = head.starts_with("BZh") && head.size() > 4 && head.substr(4).starts_with("1AY&SY");
  return is_bzip2 || head.starts_with("\x1F\x8B") || head.starts_with("\xFD\x37zXZ") ||
         head.starts_with("\x28\xB5\x2F\xFD");
}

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
  Reading(PackageUnpacker& totals, const fs::path& file, const std::string& label)
      : m_totals(totals), m_file(file), m_label(label), m_archive(archive_read_new(), archive_read_free) {
    // A zip archive is read by its index, so that one which is cut short does not pass for a smaller one.
    archive_read_support_format_zip_seekable(handle());
    archive_read_support_format_tar(handle());
    archive_read_support_filter_gzip(handle());
    archive_read_support_filter_bzip2(handle());
    archive_read_support_filter_xz(handle());
    archive_read_support_filter_zstd(handle());
    if (archive_read_open_filename(handle(), file.c_str(), k_unpack_chunk) != ARCHIVE_OK) {
      throw is_compressed(MappedFile(file).bytes())
          ? Error(
                "{}: this is compressed, and is damaged or no tar archive; unpack it first, or pipe it in as "
                "`-`",
                label)
          : failure(label);
    }
  }

  void unpack_into(const fs::path& folder, const Filter& is_wanted, const Progress& progress) {
    const std::size_t size = fs::file_size(m_file);
    while (archive_entry* entry = next_member()) {
      unpack_member(entry, folder, is_wanted);
      if (progress) {
        progress(std::min<std::size_t>(archive_filter_bytes(handle(), -1), size), size);
      }
    }
  }

private:
  archive* handle() const { return m_archive.get(); }

  Error failure(const std::string& label) const {
    const char* reason = archive_error_string(handle());
    return Error("{}: it cannot be unpacked ({}); copy it again, or unpack it yourself and give the folder",
                 label, printable(trim(reason == nullptr ? "it is damaged" : reason)));
  }

  archive_entry* next_member() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle(), &entry);
    if (status == ARCHIVE_EOF) {
      return nullptr;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      throw failure(m_label);
    }
    if (++m_totals.m_members > k_max_members) {
      throw Error("{}: it has over {} members, the limit; unpack it yourself and give the folder", m_label,
                  k_max_members);
    }
    return entry;
  }

  void count_bytes(std::uint64_t bytes) {
    if (bytes > m_totals.m_max_bytes - m_totals.m_bytes) {
      throw Error(
          "{}: it expands to over {} MiB, the limit for an archive of its size; unpack it yourself and "
          "give the folder",
          m_label, m_totals.m_max_bytes / k_mib);
    }
    m_totals.m_bytes += bytes;
  }

  /// The next bytes of the member; none at its end.
  std::string_view read_chunk(std::size_t count, const std::string& label) {
    const la_ssize_t got = archive_read_data(handle(), m_buffer.data(), count);
    if (got < 0) {
      throw failure(label);
    }
    return {m_buffer.data(), static_cast<std::size_t>(got)};
  }

  void unpack_member(archive_entry* entry, const fs::path& folder, const Filter& is_wanted) {
    const auto declared = static_cast<std::uint64_t>(archive_entry_size(entry));
    count_bytes(declared);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
      return;
    }
    const fs::path name = confined_name(archive_entry_pathname(entry));
    const std::string label = sprint("{}({})", m_label, printable(name.native()));
    const std::string_view head = read_chunk(k_member_head, label);
    if (is_wanted(name, head)) {
      write_member(folder / name, head, declared, label);
    }
  }

  void write_member(const fs::path& path, std::string_view chunk, std::uint64_t declared,
                    const std::string& label) {
    const auto cannot_write = [&] {
      return Error("{}: cannot unpack it into {}: {}", label, fs::temp_directory_path().native(),
                   std::strerror(errno));
    };
    std::error_code shown_by_open;
    fs::create_directories(path.parent_path(), shown_by_open);
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (file.get() < 0) {
      throw cannot_write();
    }
    for (; !chunk.empty(); chunk = read_chunk(k_unpack_chunk, label)) {
      if (chunk.size() > declared) {
        throw Error("{}: it is larger than the archive says; copy the archive again", label);
      }
      declared -= chunk.size();
      if (!write_all(file.get(), chunk)) {
        throw cannot_write();
      }
    }
    // `explain` compares this with the time of the source. Wheels give their members a made-up one.
    fs::last_write_time(path, fs::last_write_time(m_file));
  }

  PackageUnpacker& m_totals;
  const fs::path& m_file;
  const std::string& m_label;
  Utf8Locale m_locale;
  std::unique_ptr<archive, int (*)(archive*)> m_archive;
  std::vector<char> m_buffer = std::vector<char>(k_unpack_chunk);
};

bool looks_like_package(std::string_view head) {
  constexpr std::size_t k_tar_magic = 257;
  const bool is_tar = head.size() > k_tar_magic && head.substr(k_tar_magic).starts_with("ustar") &&
                      head[k_tar_magic - 1] == '\0';
  return is_zip(head) || is_compressed(head) || is_tar;
}

bool is_named_as_package(const fs::path& file) {
  const std::string name = lowercase(file.filename().native());
  const auto endings = {".whl",  ".zip", ".egg",    ".conda",   ".tar",    ".tgz",
                        ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"};
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

PackageUnpacker::PackageUnpacker(const fs::path& outermost)
    : m_max_bytes(std::min<std::uint64_t>(k_max_expanded, k_free_expansion + k_max_expansion_ratio *
                                                                                 fs::file_size(outermost))) {}

fs::path PackageUnpacker::unpack(const fs::path& file, const std::string& label, int depth,
                                 const Filter& is_wanted, const Progress& progress) {
  if (depth > k_max_depth) {
    throw Error("{}: archives are nested over {} deep, the limit; unpack the outer ones yourself", label,
                k_max_depth);
  }
  Reading reading(*this, file, label);
  fs::path folder = new_scratch_path();
  fs::create_directory(folder);
  reading.unpack_into(folder, is_wanted, progress);
  return folder;
}

} // namespace kb
