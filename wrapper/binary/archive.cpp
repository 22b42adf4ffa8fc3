#include "binary/archive.hpp"

#include "binary/bytes.hpp"

#include <ar.h>

// libelf reads no thin archives, and takes a truncated archive for a shorter one.

namespace kb::binary {

namespace {

constexpr std::size_t k_max_member_name = 4096;

/// A short name ends in "/". A long one is "/OFFSET" into the name table, where it ends in "/\n".
std::string_view member_name(std::string_view field, std::string_view long_names) {
  if (consume(field, "/")) {
    const auto offset = static_cast<std::uint64_t>(consume_integer(field).value_or(-1));
    field = offset < long_names.size() ? long_names.substr(offset, k_max_member_name) : std::string_view();
    const std::size_t end = field.find('\n');
    if (end == std::string_view::npos) {
      throw damaged("a member's name is outside the archive's name table");
    }
    field = field.substr(0, end);
  }
  field.remove_suffix(field.ends_with('/') ? 1 : 0);
  return field;
}

} // namespace

bool is_archive(std::string_view bytes) {
  return bytes.starts_with(ARMAG) || is_thin_archive(bytes);
}

bool is_thin_archive(std::string_view bytes) {
  return bytes.starts_with("!<thin>\n");
}

std::vector<Member> members_of(std::string_view archive) {
  const bool thin = is_thin_archive(archive);
  std::vector<Member> members;
  std::string_view long_names;
  take(archive, SARMAG, "the archive's header");
  while (!archive.empty()) {
    const std::string_view header = take(archive, sizeof(ar_hdr), "an archive member's header");
    const std::string_view name = trim(header.substr(0, sizeof(ar_hdr::ar_name)));
    const auto size = parse_integer(trim(header.substr(offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size))));
    if (!header.ends_with(ARFMAG) || !size || *size < 0) {
      throw damaged("an archive member's header is invalid");
    }
    if (name.starts_with("#1/")) {
      throw Error("it is a BSD archive; make it again with GNU ar, or llvm-ar --format=gnu");
    }
    const bool is_table = name == "/" || name == "//" || name == "/SYM64/";
    const std::string_view bytes = take(archive, thin && !is_table ? 0 : *size, "an archive member");
    if (bytes.size() % 2 != 0) {
      consume(archive, "\n");
    }
    if (name == "//") {
      long_names = bytes;
    } else if (!is_table) {
      members.push_back({member_name(name, long_names), bytes});
    }
  }
  return members;
}

} // namespace kb::binary
