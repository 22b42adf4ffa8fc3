#include "binary/elf_file.hpp"

#include <algorithm>

namespace kb::binary {

namespace {

Elf* open_elf(std::string_view bytes) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  // libelf writes to the image only when it is asked to change the file.
  return elf_memory(const_cast<char*>(bytes.data()), bytes.size());
}

} // namespace

bool is_elf(std::string_view bytes) {
  return bytes.starts_with(ELFMAG);
}

bool is_relocation_table(const Section& section) {
  return section.header.sh_type == SHT_REL || section.header.sh_type == SHT_RELA;
}

ElfFile::ElfFile(std::string_view bytes)
    : m_bytes(bytes), m_elf(open_elf(bytes), elf_end), m_allowance(bytes.size()) {
  if (!is_elf(bytes) || gelf_getehdr(handle(), &m_header) == nullptr) {
    throw damaged("the ELF header is invalid");
  }
  if (m_header.e_shoff == 0) {
    throw Error("it has no section headers, so its device code cannot be found; give the unstripped file");
  }
  read_sections();
  if (m_header.e_machine == EM_CUDA) {
    find_symbols();
  }
}

void ElfFile::read_sections() {
  std::size_t count = 0;
  std::size_t names_index = 0;
  // libelf reports no sections, rather than an error, when their headers lie past the end.
  if (elf_getshdrnum(handle(), &count) != 0 || elf_getshdrstrndx(handle(), &names_index) != 0 ||
      names_index >= count) {
    throw damaged("the section headers are missing");
  }
  m_sections.resize(count);
  for (std::size_t index = 0; index < count; ++index) {
    if (gelf_getshdr(elf_getscn(handle(), index), &m_sections[index].header) == nullptr) {
      throw damaged("a section header is invalid");
    }
  }
  const std::string_view names = contents(m_sections[names_index]);
  for (Section& section : m_sections) {
    section.name = string_at(names, section.header.sh_name);
  }
}

// CUDA 12.0 writes wrong links from other sections to the symbol table, so it is found by its type.
void ElfFile::find_symbols() {
  for (const Section& section : m_sections) {
    if (section.header.sh_type == SHT_SYMTAB && section.header.sh_link < m_sections.size()) {
      m_symbols = contents(section);
      m_symbol_names = contents(m_sections[section.header.sh_link]);
    } else if (section.header.sh_type == SHT_SYMTAB_SHNDX && m_symbol_sections.empty()) {
      m_symbol_sections = contents(section);
    }
  }
}

std::string_view ElfFile::string_at(std::string_view table, std::size_t offset) const {
  const std::size_t end = table.find('\0', offset);
  if (end == std::string_view::npos) {
    throw damaged("a name is outside its string table");
  }
  m_allowance.spend(end - offset);
  return table.substr(offset, end - offset);
}

const Section* ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(m_sections, name, &Section::name);
  return found == m_sections.end() ? nullptr : &*found;
}

std::string_view ElfFile::contents(const Section& section) const {
  if (section.header.sh_type == SHT_NOBITS) {
    return {};
  }
  const std::string_view bytes =
      slice(m_bytes, section.header.sh_offset, section.header.sh_size, "a section");
  m_allowance.spend(bytes.size());
  return bytes;
}

std::string_view ElfFile::contents(std::string_view name) const {
  const Section* section = find(name);
  return section == nullptr ? std::string_view() : contents(*section);
}

Symbol ElfFile::symbol(std::size_t index) const {
  Symbol symbol{load<Elf64_Sym>(m_symbols, index * sizeof(Elf64_Sym), "the symbol table")};
  if (symbol.entry.st_shndx == SHN_XINDEX) {
    symbol.section = load<Elf64_Word>(m_symbol_sections, index * sizeof(Elf64_Word), "the symbol table");
  } else if (symbol.entry.st_shndx < std::max<std::size_t>(SHN_LORESERVE, m_sections.size())) {
    // ptxas 13.2 does not escape the section whose number happens to be that of SHN_COMMON.
    symbol.section = symbol.entry.st_shndx;
  }
  if (symbol.section >= m_sections.size()) {
    throw damaged("a symbol is in a section that does not exist");
  }
  return symbol;
}

std::string_view ElfFile::name_of(const Symbol& symbol) const {
  return string_at(m_symbol_names, symbol.entry.st_name);
}

std::vector<Relocation> ElfFile::relocations_of(const Section& target) const {
  const auto target_index = static_cast<std::size_t>(&target - m_sections.data());
  std::vector<Relocation> relocations;
  for (const Section& section : m_sections) {
    if (is_relocation_table(section) && section.header.sh_info == target_index) {
      std::ranges::copy(relocations_in(section), std::back_inserter(relocations));
    }
  }
  return relocations;
}

std::vector<Relocation> ElfFile::relocations_in(const Section& table) const {
  const bool has_addends = table.header.sh_type == SHT_RELA;
  std::vector<Relocation> relocations;
  for (std::string_view rest = contents(table); !rest.empty();) {
    const std::string_view entry =
        take(rest, has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel), "a relocation");
    const auto rel = load<Elf64_Rel>(entry, 0, "a relocation");
    Relocation& relocation = relocations.emplace_back(Relocation{rel.r_offset, ELF64_R_SYM(rel.r_info)});
    if (has_addends) {
      relocation.addend = load<std::uint64_t>(entry, sizeof rel, "a relocation");
    }
  }
  return relocations;
}

} // namespace kb::binary
