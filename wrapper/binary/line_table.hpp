#pragma once

#include "binary/elf_file.hpp"
#include "model/kernel.hpp"

namespace kb::binary {

/// The source lines of a cubin's code. It is empty unless the cubin was built with -lineinfo or -G.
class LineTable {
public:
  explicit LineTable(const ElfFile& cubin);

  bool empty() const { return m_rows.empty(); }

  /// The line of the name of the function that starts at that offset of that section.
  std::optional<Location> definition(std::size_t section, std::uint64_t offset) const;
  /// The line to blame for an instruction: of the frames inlined there, the innermost that is in `own_file`
  /// or outside the toolkit's and the system's headers, else the outermost.
  std::optional<Location> blame(std::size_t section, std::uint64_t offset, std::string_view own_file) const;

  struct Row {
    std::uint64_t address = 0;
    std::size_t file = 0;
    int line = 0;
    bool ends_sequence = false;
    std::optional<std::size_t> caller; ///< An earlier row: the call that this one was inlined at.
  };

private:
  Location location_of(const Row& row) const;

  Allowance& m_allowance;
  std::vector<std::string> m_files;
  std::vector<Row> m_rows;
  std::vector<std::size_t> m_by_address;
};

} // namespace kb::binary
