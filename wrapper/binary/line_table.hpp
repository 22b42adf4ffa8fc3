#pragma once

#include "binary/elf_file.hpp"
#include "sass/lines.hpp"

namespace kb::binary {

/// The source lines of a cubin's code. It is empty unless the cubin was built with -lineinfo or -G.
class LineTable {
public:
  explicit LineTable(const ElfFile& cubin);

  bool empty() const { return m_rows.empty(); }
  Allowance& allowance() const { return m_allowance; }

  /// The line of the name of the function that starts at that offset of that section.
  std::optional<Location> definition(std::size_t section, std::uint64_t offset) const;
  /// The lines of the function that starts there and has that many instructions.
  sass::Lines lines_of(std::size_t section, std::uint64_t offset, std::size_t instructions) const;

  struct Row {
    std::uint64_t address = 0;
    std::size_t file = 0;
    int line = 0;
    bool ends_sequence = false;
    std::optional<std::size_t> caller; ///< An earlier row: the call that this one was inlined at.
  };

private:
  const Row* first_row(std::size_t section, std::uint64_t offset) const;

  Allowance& m_allowance;
  std::vector<std::string> m_files;
  std::vector<Row> m_rows;
  std::vector<std::size_t> m_by_address;
};

} // namespace kb::binary
