#pragma once

#include "binary/functions.hpp"
#include "binary/line_table.hpp"
#include "binary/module_data.hpp"
#include "sass/function.hpp"

#include <map>

namespace kb::binary {

/// Hands the functions of one cubin to the decoder, with what the cubin's tables say about them.
class CodeReader {
public:
  CodeReader(const ElfFile& cubin, const Functions& functions, const LineTable& lines, int arch);

  /// A kernel or a standalone function, with those of `callees` that have code here and all that is embedded
  /// in any of them.
  sass::Code read(std::size_t function, const std::vector<std::size_t>& callees);

private:
  using References = std::vector<sass::Section::Reference>;

  void add_references(const Section& table, References& references) const;
  void add_section(std::size_t owner, sass::Code& code, std::vector<const Function*>& origins) const;

  const ElfFile& m_cubin;
  const Functions& m_functions;
  const LineTable& m_lines;
  int m_arch;
  std::map<std::size_t, References> m_references; ///< By section of code.
  References m_addresses;
  ModuleData m_data;
  std::uint64_t m_callee_bytes_left;
};

} // namespace kb::binary
