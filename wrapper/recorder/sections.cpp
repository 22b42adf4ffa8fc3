#include "recorder/sections.hpp"

#include <elf.h>

#include <cstring>

// The rest of the program reads ELF with libelf, which must not be brought into someone else's process.

namespace kb::recorder {

namespace {

std::string_view part_of(std::string_view file, std::uint64_t offset, std::uint64_t size) {
  return offset <= file.size() ? file.substr(offset, size) : std::string_view();
}

/// Zeros if it is outside the file.
template <class Header>
Header header_at(std::string_view file, std::uint64_t offset) {
  Header header{};
  if (const std::string_view bytes = part_of(file, offset, sizeof header); bytes.size() == sizeof header) {
    std::memcpy(&header, bytes.data(), sizeof header);
  }
  return header;
}

} // namespace

std::vector<NamedSection> sections_of(std::string_view file) {
  if (!file.starts_with(ELFMAG)) {
    return {};
  }
  const auto elf = header_at<Elf64_Ehdr>(file, 0);
  const auto section = [&](std::uint64_t index) {
    return header_at<Elf64_Shdr>(file, elf.e_shoff + index * sizeof(Elf64_Shdr));
  };
  // A file with very many sections has these two numbers in its first section's header.
  const std::uint64_t count = elf.e_shnum != 0 ? elf.e_shnum : section(0).sh_size;
  const Elf64_Shdr names = section(elf.e_shstrndx != SHN_XINDEX ? elf.e_shstrndx : section(0).sh_link);
  std::vector<NamedSection> sections;
  for (std::uint64_t index = 0; index < std::min<std::uint64_t>(count, file.size() / sizeof names); ++index) {
    const Elf64_Shdr header = section(index);
    const std::string_view name = part_of(file, names.sh_offset + header.sh_name, names.sh_size);
    sections.push_back({name.substr(0, name.find('\0')), part_of(file, header.sh_offset, header.sh_size)});
  }
  return sections;
}

} // namespace kb::recorder
