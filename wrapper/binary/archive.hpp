#pragma once

#include <string_view>
#include <vector>

namespace kb::binary {

struct Member {
  std::string_view name;  ///< In a thin archive, a path relative to the archive's folder.
  std::string_view bytes; ///< Empty in a thin archive.
};

/// True for thin archives too.
bool is_archive(std::string_view bytes);
bool is_thin_archive(std::string_view bytes);

/// The files in a GNU `ar` archive, without its index and name table.
std::vector<Member> members_of(std::string_view archive);

} // namespace kb::binary
