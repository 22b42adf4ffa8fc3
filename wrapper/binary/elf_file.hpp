#pragma once

#include "binary/bytes.hpp"

#include <gelf.h>

#include <memory>
#include <vector>

namespace kb::binary {

bool is_elf(std::string_view bytes);

struct Section {
  std::string_view name;
  GElf_Shdr header;
};

bool is_relocation_table(const Section& section);

struct Symbol {
  Elf64_Sym entry;
  std::size_t section = 0; ///< Zero unless it is defined in a section of the file.
};

struct Relocation {
  std::uint64_t offset = 0;
  std::size_t symbol = 0;
  std::optional<std::uint64_t> addend; ///< Empty if the addend is in the bytes to be patched.
};

/// An ELF file in memory, which must outlive it. Symbols and relocations are read as 64-bit, as in all
/// cubins.
class ElfFile {
public:
  explicit ElfFile(std::string_view bytes);

  Elf* handle() const { return m_elf.get(); }
  const GElf_Ehdr& header() const { return m_header; }
  const std::vector<Section>& sections() const { return m_sections; }
  Allowance& allowance() const { return m_allowance; }

  /// The first section of that name, or null.
  const Section* find(std::string_view name) const;
  std::string_view contents(const Section& section) const;
  /// Empty if there is no such section.
  std::string_view contents(std::string_view name) const;

  std::size_t symbol_count() const { return m_symbols.size() / sizeof(Elf64_Sym); }
  Symbol symbol(std::size_t index) const;
  std::string_view name_of(const Symbol& symbol) const;
  std::vector<Relocation> relocations_of(const Section& target) const;
  std::vector<Relocation> relocations_in(const Section& table) const;

private:
  void read_sections();
  void find_symbols();
  std::string_view string_at(std::string_view table, std::size_t offset) const;

  std::string_view m_bytes;
  std::unique_ptr<Elf, int (*)(Elf*)> m_elf;
  GElf_Ehdr m_header{};
  std::vector<Section> m_sections;
  std::string_view m_symbols;
  std::string_view m_symbol_names;
  std::string_view m_symbol_sections; ///< Only in files with over 65,279 sections.
  mutable Allowance m_allowance;
};

} // namespace kb::binary
