#pragma once

#include "binary/functions.hpp"

#include <map>

namespace kb::binary {

/// Describes the data of a cubin by what it is, and not by where it lies. Equal descriptions mean equal data.
class ModuleData {
public:
  ModuleData(const ElfFile& cubin, const Functions& functions);

  /// Whether all kernels of the cubin have that constant bank in common.
  bool is_shared(int bank) const { return m_banks.contains(bank); }
  /// What is at a fixed place of such a bank.
  std::string at(int bank, std::uint64_t offset);
  /// All that an index into that bank can reach. Empty unless it is shared.
  const std::string& of_bank(int bank);
  /// What a relocation points at.
  std::string target_of(const Relocation& relocation);
  /// Those of a section, by their offsets.
  const std::multimap<std::uint64_t, Relocation>& relocations_of(std::size_t section);
  /// The constants that ptxas made for a section of code, and what a launch of it must fit.
  std::string beside_code(std::size_t section) const;

private:
  const std::string& of_symbol_alone(std::size_t index);
  const std::string& of_symbol(std::size_t index);
  std::string_view bytes_of(std::size_t section, std::uint64_t offset, std::uint64_t size) const;

  const ElfFile& m_cubin;
  const Functions& m_functions;
  std::map<int, std::size_t> m_banks;                                     ///< The section of each shared one.
  std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> m_objects; ///< By section and offset.
  std::multimap<std::size_t, const Section*> m_attached; ///< By the section that they are about.
  std::map<std::size_t, std::string_view> m_data;        ///< By section.
  std::map<std::size_t, std::multimap<std::uint64_t, Relocation>> m_relocations;
  std::map<std::size_t, std::string> m_alone;
  std::map<std::size_t, std::string> m_symbols;
  std::map<int, std::string> m_whole_banks;
};

/// `symbol` without the parts that hold a hash of its file's path. Empty if the compiler numbered it.
std::string stable_name(std::string_view symbol);

} // namespace kb::binary
