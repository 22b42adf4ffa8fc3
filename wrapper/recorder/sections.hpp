#pragma once

#include <string_view>
#include <vector>

namespace kb::recorder {

struct NamedSection {
  std::string_view name;
  std::string_view bytes;
};

/// The sections of a 64-bit ELF file; none if it is something else. They point into `file`.
std::vector<NamedSection> sections_of(std::string_view file);

} // namespace kb::recorder
