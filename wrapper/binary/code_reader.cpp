#include "binary/code_reader.hpp"

#include "binary/code_digest.hpp"

#include <algorithm>
#include <unordered_map>

namespace kb::binary {

namespace {

/// Each kernel gets its own copy of the standalone functions that it calls. Past this much in one cubin it
/// gets only their names, or thousands of kernels over one large library would take quadratic time.
constexpr std::uint64_t k_max_callee_bytes = 256 * k_mib;

/// Points the calls that stay within a section at their functions, which are those from `first` on.
void link_embedded_calls(sass::Code& code, std::size_t first) {
  const std::span section = std::span(code.functions).subspan(first);
  for (sass::Function& caller : section) {
    for (sass::Call& call : caller.calls) {
      const sass::Instruction& instruction = caller.instructions[call.instruction];
      const auto target = static_cast<std::uint64_t>(instruction.target);
      const auto callee = std::ranges::lower_bound(section, target, {}, &sass::Function::offset);
      if (instruction.has_target && callee != section.end() && callee->offset == target) {
        call.callee = static_cast<sass::Index>(first + (callee - section.begin()));
      }
    }
  }
}

void link_external_calls(sass::Code& code) {
  std::unordered_map<std::string_view, sass::Index> by_name;
  for (sass::Index index = 0; index < code.functions.size(); ++index) {
    if (!code.functions[index].embedded) {
      by_name.emplace(code.functions[index].name, index);
    }
  }
  for (sass::Function& caller : code.functions) {
    for (sass::Call& call : caller.calls) {
      if (const auto callee = by_name.find(call.name);
          call.callee == sass::k_none && callee != by_name.end()) {
        call.callee = callee->second;
      }
    }
  }
}

} // namespace

CodeReader::CodeReader(const ElfFile& cubin, const Functions& functions, const LineTable& lines, int arch)
    : m_cubin(cubin), m_functions(functions), m_lines(lines), m_arch(arch), m_data(cubin, functions),
      m_callee_bytes_left(k_max_callee_bytes) {
  const std::vector<Section>& sections = cubin.sections();
  for (const Section& table : sections) {
    const std::size_t target = table.header.sh_info;
    if (!is_relocation_table(table) || target >= sections.size()) {
      continue;
    }
    if (sections[target].name == ".nv.constant4") {
      add_references(table, m_addresses);
    } else if (sections[target].name.starts_with(".text.")) {
      add_references(table, m_references[target]);
    }
  }
  std::ranges::sort(m_addresses, {}, &sass::Section::Reference::offset);
  for (auto& [section, references] : m_references) {
    std::ranges::sort(references, {}, &sass::Section::Reference::offset);
  }
}

void CodeReader::add_references(const Section& table, References& references) const {
  for (const Relocation& relocation : m_cubin.relocations_in(table)) {
    if (const auto function = m_functions.of_symbol(relocation.symbol)) {
      references.push_back({relocation.offset, m_functions.all[*function].name});
    }
  }
}

void CodeReader::add_section(std::size_t owner, sass::Code& code,
                             std::vector<const Function*>& origins) const {
  const Function& head = m_functions.all[owner];
  sass::Section section{.arch = m_arch, .code = head.section_code, .jump_tables = head.jump_tables};
  section.addresses = m_addresses;
  if (const auto references = m_references.find(head.section); references != m_references.end()) {
    section.external_calls = references->second;
  }
  section.symbols.push_back(symbol_of(head));
  origins.push_back(&head);
  for (const std::size_t embedded : head.embedded) {
    section.symbols.push_back(symbol_of(m_functions.all[embedded]));
    origins.push_back(&m_functions.all[embedded]);
  }
  const std::size_t first = code.functions.size();
  for (const sass::Section::Symbol& symbol : section.symbols) {
    sass::Function& function = code.functions.emplace_back(sass::read_function(section, symbol));
    function.lines = m_lines.lines_of(head.section, symbol.offset, function.instructions.size());
  }
  link_embedded_calls(code, first);
}

sass::Code CodeReader::read(std::size_t function, const std::vector<std::size_t>& callees) {
  sass::Code code{.arch = m_arch, .parameters = m_functions.all[function].parameters};
  std::vector<const Function*> origins;
  add_section(function, code, origins);
  bool is_whole = true;
  for (const std::size_t index : callees) {
    const Function& callee = m_functions.all[index];
    if (index == function || callee.kind != Function::Kind::standalone) {
      continue;
    }
    if (callee.section_code.size() <= m_callee_bytes_left) {
      m_callee_bytes_left -= callee.section_code.size();
      add_section(index, code, origins);
    } else {
      is_whole = false;
    }
  }
  link_external_calls(code);
  code.digest = is_whole ? digest_of(code, origins, m_functions, m_data) : "";
  return code;
}

} // namespace kb::binary
