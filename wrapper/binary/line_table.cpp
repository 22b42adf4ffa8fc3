#include "binary/line_table.hpp"

#include <elfutils/libdw.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

namespace kb::binary {

namespace {

/// Every section of a cubin starts at zero, so each is given an address range of its own.
std::uint64_t address_of(std::size_t section, std::uint64_t offset) {
  return (std::uint64_t{section} << 32) + offset;
}

/// .debug_line with the start address of each sequence filled in.
std::string relocated_lines(const ElfFile& cubin, const Section& section) {
  std::string bytes(cubin.contents(section));
  std::vector<Relocation> relocations = cubin.relocations_of(section);
  std::ranges::sort(relocations, {}, &Relocation::offset);
  std::set<std::uint64_t> taken;
  std::size_t unused_section = cubin.sections().size();
  for (const Relocation& relocation : relocations) {
    // Other relocations, such as those for the names of inlined functions, are of no use to us.
    constexpr std::string_view set_address("\0\x09\x02", 3);
    if (!slice(bytes, 0, relocation.offset, "the line table").ends_with(set_address)) {
      continue;
    }
    const auto in_place = load<std::uint64_t>(bytes, relocation.offset, "the line table");
    const Symbol symbol = cubin.symbol(relocation.symbol);
    std::uint64_t address =
        address_of(symbol.section, symbol.entry.st_value + relocation.addend.value_or(in_place));
    // nvlink keeps the lines of the functions that it discards, and of every copy of an inline function.
    if (symbol.section == 0 || !taken.insert(address).second) {
      address = address_of(unused_section++, 0);
    }
    std::memcpy(&bytes[relocation.offset], &address, sizeof address);
  }
  return bytes;
}

/// An ELF file with no other section. libdw applies no relocations, so it needs a copy anyway; and given the
/// cubin it would decompress sections in place and open any file that they name.
std::string elf_with_lines(std::string_view lines) {
  constexpr std::string_view names("\0.debug_line\0", 13);
  struct {
    Elf64_Ehdr header;
    std::array<Elf64_Shdr, 3> sections;
  } head{};
  head.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 .e_type = ET_EXEC,
                 .e_version = EV_CURRENT,
                 .e_shoff = sizeof head.header,
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = 3,
                 .e_shstrndx = 1};
  head.sections[1] = {.sh_type = SHT_STRTAB, .sh_offset = sizeof head, .sh_size = names.size()};
  head.sections[2] = {.sh_name = 1,
                      .sh_type = SHT_PROGBITS,
                      .sh_offset = sizeof head + names.size(),
                      .sh_size = lines.size()};
  return std::string(reinterpret_cast<const char*>(&head), sizeof head).append(names).append(lines);
}

/// Whether the table is whole units of DWARF 2 to 4 (ptxas writes 2) with paths of a sane length. libdw joins
/// each file's name to its folder's, so a very long folder would cost it quadratic memory.
bool is_readable(std::string_view lines) {
  constexpr std::size_t max_path = 4096;
  while (!lines.empty()) {
    // A unit is its length, then a version, the length of the header and the header, with the paths.
    constexpr std::size_t fixed_size = 10;
    if (lines.size() < fixed_size) {
      return false;
    }
    const std::uint64_t unit_size = std::uint64_t{4} + load<std::uint32_t>(lines, 0, "the line table");
    const auto version = load<std::uint16_t>(lines, 4, "the line table");
    const std::uint64_t header_size = load<std::uint32_t>(lines, 6, "the line table");
    if (version > 4 || unit_size > lines.size() || fixed_size + header_size > unit_size) {
      return false;
    }
    const std::string_view header = lines.substr(fixed_size, header_size);
    lines.remove_prefix(unit_size);
    if (std::ranges::any_of(split(header, '\0'),
                            [](std::string_view path) { return path.size() > max_path; })) {
      return false;
    }
  }
  return true;
}

/// nvcc (12.0 to 13.2) writes each byte of a path that is not ASCII in octal, as "\303". ptxas keeps that,
/// but takes the last backslash of a file's name for the end of its folder, which leaves "\303/251" for one
/// letter.
std::string unescaped(std::string_view text) {
  std::string path;
  int owed = 0; // The bytes that the present UTF-8 character still lacks.
  while (!text.empty()) {
    const std::string_view digits = text.substr(1, 3);
    unsigned char byte = 0;
    std::from_chars(digits.begin(), digits.end(), byte, 8);
    const bool escaped = byte >= 0x80 && (text[0] == '\\' || (text[0] == '/' && owed > 0));
    owed = !escaped ? 0 : byte >= 0xC0 ? std::countl_one(byte) - 1 : owed - 1;
    path += escaped ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escaped ? 4 : 1);
  }
  return path;
}

void add_rows(Dwarf_Lines* lines, std::size_t count, std::vector<LineTable::Row>& rows,
              std::vector<std::string>& files, Allowance& allowance) {
  std::vector<Dwarf_Line*> all(count);
  for (std::size_t index = 0; index < count; ++index) {
    all[index] = dwarf_onesrcline(lines, index);
  }
  std::map<const char*, std::size_t> file_numbers;
  std::size_t sequence_start = rows.size();
  for (Dwarf_Line* line : all) {
    LineTable::Row row;
    dwarf_lineaddr(line, &row.address);
    dwarf_lineno(line, &row.line);
    dwarf_lineendsequence(line, &row.ends_sequence);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    const auto [number, is_new] = file_numbers.emplace(file, files.size());
    if (is_new) {
      allowance.spend(files.emplace_back(unescaped(file == nullptr ? "" : file)).size());
    }
    row.file = number->second;
    // NVIDIA numbers the caller's row from the start of the sequence, but libdw (0.188) from that of the
    // table.
    if (Dwarf_Line* context = dwarf_linecontext(lines, line)) {
      const std::size_t caller = sequence_start + (std::ranges::lower_bound(all, context) - all.begin());
      row.caller = caller < rows.size() ? std::optional(caller) : std::nullopt;
    }
    rows.push_back(row);
    sequence_start = row.ends_sequence ? rows.size() : sequence_start;
  }
}

bool is_system_header(std::string_view file) {
  // nvcc names its headers by way of its own folder, as in bin/../include or bin/../targets/*/include.
  constexpr std::string_view marks[] = {"/bin/../include/",  "/bin/..//include/",
                                        "-linux/include/",   "/include/c++/",
                                        "/lib/clang/",       "/include/crt/",
                                        "/include/cccl/",    "-packages/nvidia/",
                                        "/triton/language/", "/torch/_inductor/runtime/"};
  return file.starts_with("/usr/include/") || file.starts_with("/usr/local/cuda") ||
         std::ranges::any_of(marks, [&](std::string_view mark) { return contains(file, mark); });
}

/// Copies the rows that one function uses, with their callers and files, out of the cubin's table.
class FrameCopier {
public:
  FrameCopier(const std::vector<LineTable::Row>& rows, const std::vector<std::string>& files,
              std::string_view own_file)
      : m_rows(rows), m_files(files), m_own_file(own_file) {}

  /// A chain that is longer than any real one is cut, which also bounds the recursion.
  sass::Index frame_of(std::size_t number, int depth = 0) {
    constexpr int max_depth = 256;
    if (const auto known = m_frames.find(number); known != m_frames.end()) {
      return known->second;
    }
    const LineTable::Row& row = m_rows[number];
    const sass::Index caller =
        row.caller && depth < max_depth ? frame_of(*row.caller, depth + 1) : sass::k_none;
    const auto frame = static_cast<sass::Index>(m_lines.frames.size());
    m_lines.frames.push_back({file_of(row.file), row.line, caller});
    m_frames.emplace(number, frame);
    return frame;
  }

  /// Triton does not record where it inlined its library's functions, such as `tl.sum`. Their instructions
  /// take the latest line of the user's instead, so ask in the order of the code.
  sass::Index frame_in_order(std::size_t number) {
    const sass::Index frame = frame_of(number);
    const sass::Lines::File& file = m_lines.files[m_lines.frames[frame].file];
    if (!file.is_system) {
      m_latest_user_frame = frame;
    }
    const bool lacks_caller = file.path.ends_with(".py") && m_lines.frames[frame].caller == sass::k_none;
    return lacks_caller && m_latest_user_frame != sass::k_none ? m_latest_user_frame : frame;
  }

  /// Empty if no instruction has a line, as where a link mixes code with and without them.
  sass::Lines finish(std::vector<sass::Index> frame_of) {
    if (!m_lines.frames.empty()) {
      m_lines.frame_of = std::move(frame_of);
    }
    return std::move(m_lines);
  }

private:
  sass::Index file_of(std::size_t number) {
    const auto [file, is_new] =
        m_file_numbers.try_emplace(number, static_cast<sass::Index>(m_lines.files.size()));
    if (const std::string& path = m_files[number]; is_new) {
      m_lines.files.push_back({path, path != m_own_file && is_system_header(path)});
    }
    return file->second;
  }

  const std::vector<LineTable::Row>& m_rows;
  const std::vector<std::string>& m_files;
  std::string_view m_own_file;
  std::unordered_map<std::size_t, sass::Index> m_frames;
  std::map<std::size_t, sass::Index> m_file_numbers;
  sass::Lines m_lines;
  sass::Index m_latest_user_frame = sass::k_none;
};

} // namespace

LineTable::LineTable(const ElfFile& cubin) : m_allowance(cubin.allowance()) {
  const Section* section = cubin.find(".debug_line");
  if (section == nullptr || section->header.sh_size == 0 ||
      (section->header.sh_flags & SHF_COMPRESSED) != 0) {
    return;
  }
  // A table that we or libdw cannot read costs only the locations, so it is no error.
  const std::string table = relocated_lines(cubin, *section);
  if (!is_readable(table)) {
    return;
  }
  const std::string image = elf_with_lines(table);
  const ElfFile elf(image);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.handle(), DWARF_C_READ, nullptr),
                                                      dwarf_end);

  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_next_lines(dwarf.get(), offset, &next, &unit, nullptr, nullptr, &lines, &count) == 0 &&
       next > offset;
       offset = next) {
    add_rows(lines, count, m_rows, m_files, m_allowance);
  }
  m_by_address.resize(m_rows.size());
  std::iota(m_by_address.begin(), m_by_address.end(), 0);
  std::ranges::sort(m_by_address, {}, [&](std::size_t index) {
    return std::tuple(m_rows[index].address, !m_rows[index].ends_sequence, index);
  });
}

const LineTable::Row* LineTable::first_row(std::size_t section, std::uint64_t offset) const {
  const auto first = std::ranges::lower_bound(
      m_by_address, std::pair(address_of(section, offset), true), {},
      [&](std::size_t index) { return std::pair(m_rows[index].address, !m_rows[index].ends_sequence); });
  if (first == m_by_address.end()) {
    return nullptr;
  }
  const Row& row = m_rows[*first];
  const bool has_place = row.line > 0 && !m_files[row.file].empty();
  return row.address >> 32 == section && !row.ends_sequence && has_place ? &row : nullptr;
}

std::optional<Location> LineTable::definition(std::size_t section, std::uint64_t offset) const {
  const Row* row = first_row(section, offset);
  if (row == nullptr) {
    return std::nullopt;
  }
  m_allowance.spend(m_files[row->file].size());
  return Location{m_files[row->file], row->line};
}

sass::Lines LineTable::lines_of(std::size_t section, std::uint64_t offset, std::size_t instructions) const {
  if (empty()) {
    return {};
  }
  const Row* first = first_row(section, offset);
  FrameCopier copier(m_rows, m_files, first == nullptr ? std::string_view() : m_files[first->file]);
  const auto address_of_row = [&](std::size_t index) { return m_rows[index].address; };
  auto next = std::ranges::upper_bound(m_by_address, address_of(section, offset), {}, address_of_row);
  std::vector<sass::Index> frame_of(instructions, sass::k_none);
  for (std::size_t index = 0; index < instructions; ++index) {
    // The last row at or below an address wins.
    const std::uint64_t address = address_of(section, offset + index * sass::k_instruction_size);
    while (next != m_by_address.end() && address_of_row(*next) <= address) {
      ++next;
    }
    if (next == m_by_address.begin()) {
      continue;
    }
    const std::size_t row = *std::prev(next);
    if (!m_rows[row].ends_sequence && m_rows[row].address >> 32 == section) {
      frame_of[index] = copier.frame_in_order(row);
    }
  }
  return copier.finish(std::move(frame_of));
}

} // namespace kb::binary
