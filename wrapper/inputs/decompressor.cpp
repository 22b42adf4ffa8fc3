#include "inputs/decompressor.hpp"

#include <archive.h>
#include <zlib.h>

namespace kb {

Error unpacking_error(std::string_view label, const char* reason) {
  return Error("{}: it cannot be unpacked ({}); copy it again, or unpack it yourself and give the folder",
               label, printable(trim(reason == nullptr ? "it is damaged" : reason)));
}

Decompressor::Decompressor(const fs::path& file, Compression compression, std::string label)
    : m_label(std::move(label)), m_gzip(nullptr, gzclose), m_other(archive_read_new(), archive_read_free),
      m_buffer(k_mib / 4, '\0') {
  if (compression == Compression::gzip) {
    m_gzip.reset(gzopen(file.c_str(), "rbe"));
    if (!m_gzip) {
      throw unpacking_error(m_label, "it cannot be opened");
    }
    return;
  }
  archive_read_support_format_raw(m_other.get());
  archive_read_support_format_empty(m_other.get());
  archive_read_support_filter_bzip2(m_other.get());
  archive_read_support_filter_xz(m_other.get());
  archive_read_support_filter_zstd(m_other.get());
  archive_entry* only_entry = nullptr;
  if (archive_read_open_filename(m_other.get(), file.c_str(), m_buffer.size()) != ARCHIVE_OK ||
      archive_read_next_header(m_other.get(), &only_entry) < ARCHIVE_OK) {
    throw unpacking_error(m_label, archive_error_string(m_other.get()));
  }
}

std::string_view Decompressor::next() {
  if (m_gzip) {
    const int got = gzread(m_gzip.get(), m_buffer.data(), m_buffer.size());
    int status = Z_OK;
    gzerror(m_gzip.get(), &status);
    if (status != Z_OK) {
      throw unpacking_error(m_label,
                            status == Z_BUF_ERROR ? "it is cut short" : "its data or its checksum is wrong");
    }
    return std::string_view(m_buffer).substr(0, got);
  }
  if (archive_format(m_other.get()) == ARCHIVE_FORMAT_EMPTY) {
    return "";
  }
  const la_ssize_t got = archive_read_data(m_other.get(), m_buffer.data(), m_buffer.size());
  if (got < 0) {
    throw unpacking_error(m_label, archive_error_string(m_other.get()));
  }
  return std::string_view(m_buffer).substr(0, got);
}

std::size_t Decompressor::position() const {
  return m_gzip ? gzoffset(m_gzip.get()) : archive_filter_bytes(m_other.get(), -1);
}

} // namespace kb
