#include "binary/content.hpp"

#include "binary/archive.hpp"
#include "binary/cubin.hpp"
#include "binary/cupy.hpp"
#include "binary/elf_file.hpp"
#include "binary/fatbin.hpp"
#include "binary/ptx.hpp"

#include <algorithm>

namespace kb {

namespace {

using namespace std::string_view_literals;

/// LTO IR and OptiX IR.
constexpr std::string_view k_intermediate_start = "\xED\x43\x4E\x7F";

/// Archives and compressed files that we cannot open: how they start, and what they are.
constexpr std::pair<std::string_view, std::string_view> k_closed_formats[] = {
    {"7z\xBC\xAF\x27\x1C", "7z"}, {"Rar!\x1A\x07", "RAR"}, {"\xED\xAB\xEE\xDB", "RPM"},
    {"\x04\x22\x4D\x18", "LZ4"},  {"LZIP\x01", "lzip"},    {"\x5D\0\0\x80\0"sv, "LZMA"},
    {"hsqs", "SquashFS"},         {"07070100", "cpio"}};

/// Host code that is not ELF: Windows programs and objects, LLVM bitcode, Mach-O and WebAssembly.
constexpr std::string_view k_foreign_starts[] = {
    "MZ", "\x64\x86", "BC\xC0\xDE", "\xCF\xFA\xED\xFE", "\xCA\xFE\xBA\xBE", "\0asm"sv};

bool has_extension(const fs::path& name, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lowercase(name.extension().native())) > 0;
}

std::string_view closed_format_of(std::string_view head) {
  for (const auto& [start, format] : k_closed_formats) {
    if (head.starts_with(start)) {
      return format;
    }
  }
  return "";
}

bool is_foreign_host_code(std::string_view head) {
  return std::ranges::any_of(k_foreign_starts,
                             [&](std::string_view start) { return head.starts_with(start); });
}

bool is_zip(std::string_view head) {
  if (head.starts_with("#!")) { // Python's zipapp and pex put a line in front.
    head.remove_prefix(head.find('\n') + 1);
  }
  return head.starts_with("PK\x03\x04");
}

Content content_of_elf(std::string_view head) {
  constexpr std::size_t k_type = offsetof(Elf64_Ehdr, e_type);
  const int type = head.size() > k_type ? head[k_type] : ET_NONE;
  if (type == ET_CORE) {
    return Content::other;
  }
  return type == ET_REL ? Content::host_object : Content::host_library;
}

Content content_by_bytes(std::string_view head) {
  if (binary::is_cubin(head) || binary::is_fatbin(head)) {
    return Content::device_binary;
  }
  if (binary::is_elf(head)) {
    return content_of_elf(head);
  }
  if (is_zip(head) || is_tar(head) || compression_of(head) != Compression::none ||
      head.starts_with("!<arch>\ndebian-binary")) {
    return Content::package;
  }
  if (binary::is_archive(head)) {
    return Content::host_library;
  }
  if (binary::is_cupy_entry(head)) {
    return Content::cupy_entry;
  }
  if (binary::is_ptx(head)) {
    return Content::ptx;
  }
  const bool is_suspect =
      head.starts_with(k_intermediate_start) || !closed_format_of(head).empty() || is_foreign_host_code(head);
  return is_suspect ? Content::suspect : Content::other;
}

bool is_named_as_host_code(fs::path name) {
  while (name.has_extension() && parse_integer(name.extension().native().substr(1))) { // "libk.so.2.3"
    name = name.stem();
  }
  return has_extension(name, {".so", ".a", ".o"});
}

bool is_named_as_device_code(const fs::path& name) {
  return has_extension(name, {".cubin", ".fatbin", ".ltoir", ".optixir"});
}

/// A linker script, say. What Git LFS leaves in place of a file does not count.
bool is_text_of_its_own(std::string_view head) {
  const auto is_text = [](unsigned char byte) {
    return is_blank(static_cast<char>(byte)) || (byte >= ' ' && byte != 0x7F);
  };
  return !head.empty() && std::ranges::all_of(head, is_text) && !head.starts_with("version https://git-lfs");
}

Content content_by_name(const fs::path& name, std::string_view head) {
  if (const fs::path inner = uncompressed_name(name); inner != name) {
    return content_by_name(inner, "") == Content::other ? Content::other : Content::package;
  }
  if (is_named_as_package(name)) {
    return Content::package;
  }
  if (has_extension(name, {".ptx"})) {
    return Content::ptx;
  }
  const bool is_suspect =
      is_named_as_device_code(name) || (is_named_as_host_code(name) && !is_text_of_its_own(head));
  return is_suspect ? Content::suspect : Content::other;
}

} // namespace

Content content_of(const fs::path& name, std::string_view head) {
  const Content content = content_by_bytes(head);
  const bool is_empty_zip = head.starts_with("PK\x05\x06");
  return content == Content::other && !is_empty_zip ? content_by_name(name, head) : content;
}

std::string why_unreadable(const fs::path& name, std::string_view bytes) {
  if (bytes.starts_with(k_intermediate_start) || has_extension(name, {".ltoir", ".optixir"})) {
    return "it is intermediate code, which has no figures until it is linked";
  }
  if (const std::string_view format = closed_format_of(bytes); !format.empty()) {
    return sprint(
        "it may hold device code, and its format, {}, cannot be read; unpack it, and give the folder",
        format);
  }
  if (is_foreign_host_code(bytes)) {
    return mentions_fatbin(bytes)
               ? "it has device code, but is no ELF file; give a file that was linked for Linux"
               : "";
  }
  return "it does not start as its name says, so it is damaged or a placeholder; copy it again";
}

bool mentions_fatbin(std::string_view bytes) {
  return contains(bytes, "nv_fatb") || contains(bytes, "nv_relfatbin") || contains(bytes, "cuda_fatbin");
}

bool is_named_as_package(const fs::path& name) {
  return has_extension(uncompressed_name(name),
                       {".whl", ".zip", ".egg", ".conda", ".jar", ".pt2", ".tar", ".tgz", ".tbz2", ".txz"});
}

Compression compression_of(std::string_view head) {
  if (head.starts_with("\x1F\x8B\x08")) {
    return Compression::gzip;
  }
  const bool is_bzip2 = head.starts_with("BZh") && head.size() > 4 && head.substr(4).starts_with("1AY&SY");
  const bool is_other = is_bzip2 || head.starts_with("\xFD\x37zXZ") || head.starts_with("\x28\xB5\x2F\xFD");
  return is_other ? Compression::other : Compression::none;
}

fs::path uncompressed_name(const fs::path& name) {
  return has_extension(name, {".gz", ".bz2", ".xz", ".zst"}) ? fs::path(name).replace_extension() : name;
}

bool is_tar(std::string_view head) {
  constexpr std::size_t k_magic = 257;
  return head.size() > k_magic && head.substr(k_magic).starts_with("ustar") && head[k_magic - 1] == '\0';
}

} // namespace kb
