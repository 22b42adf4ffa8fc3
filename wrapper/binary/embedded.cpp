#include "binary/embedded.hpp"

#include "binary/cubin.hpp"
#include "binary/elf_file.hpp"
#include "binary/fatbin.hpp"

#include <algorithm>

// No table says where such code is, so it is found by its first bytes.

namespace kb::binary {

namespace {

/// With the version and the size of the header, which have never changed.
constexpr std::string_view k_fatbin_start{"\x50\xed\x55\xba\x01\x00\x10\x00", 8};
constexpr std::string_view k_elf_start{ELFMAG "\x02\x01\x01"};
constexpr std::size_t k_search_stretch = 2 * k_mib;

bool is_data_section(const Section& section) {
  const auto names = {".rodata", ".lrodata", ".data", ".ldata"};
  return std::ranges::any_of(names, [&](const char* name) { return section.name.starts_with(name); });
}

/// Zero unless `bytes` start with a fatbin whose entries fill it exactly.
std::size_t embedded_fatbin_size(std::string_view bytes) {
  constexpr std::size_t header_size = 16;
  constexpr std::size_t least_entry_header = 64;
  if (bytes.size() < header_size) {
    return 0;
  }
  const auto size = load<std::uint64_t>(bytes, k_fatbin_start.size(), "a fatbin");
  if (size == 0 || size > bytes.size() - header_size) {
    return 0;
  }
  std::string_view rest = bytes.substr(header_size, size);
  while (rest.size() >= least_entry_header) {
    const auto header = load<std::uint32_t>(rest, 4, "a fatbin entry");
    const auto payload = load<std::uint64_t>(rest, 8, "a fatbin entry");
    if (header < least_entry_header || header > rest.size() || payload > rest.size() - header) {
      return 0;
    }
    rest.remove_prefix(header + payload);
  }
  return rest.empty() ? header_size + size : 0;
}

/// Zero unless `bytes` start with a cubin. Its two tables of headers come last.
std::size_t embedded_cubin_size(std::string_view bytes) {
  if (!is_cubin(bytes)) {
    return 0;
  }
  const auto header = load<Elf64_Ehdr>(bytes, 0, "the ELF header");
  if (header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shnum == 0 || header.e_shoff > bytes.size()) {
    return 0;
  }
  const std::size_t sections_end = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
  const std::size_t segments_end = header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);
  return sections_end > bytes.size() ? 0 : std::clamp(segments_end, sections_end, bytes.size());
}

/// The places before `limit` at which code may start, in order.
std::vector<std::size_t> likely_starts(std::string_view bytes, std::size_t limit) {
  std::vector<std::size_t> starts;
  for (const std::string_view start : {k_fatbin_start, k_elf_start}) {
    const std::string_view stretch = bytes.substr(0, limit + start.size() - 1);
    for (auto at = stretch.find(start); at != std::string_view::npos; at = stretch.find(start, at + 1)) {
      starts.push_back(at);
    }
  }
  std::ranges::sort(starts);
  return starts;
}

/// Adds the code that starts in the first stretch of `bytes`, and returns how far the search has come.
std::size_t search_stretch(std::string_view bytes, const ElfFile& elf, std::vector<std::string_view>& code) {
  const std::size_t limit = std::min(bytes.size(), k_search_stretch);
  std::size_t end = 0;
  for (const std::size_t start : likely_starts(bytes, limit)) {
    if (start < end) {
      continue; // It is inside the last one.
    }
    const std::string_view rest = bytes.substr(start);
    if (const std::size_t size = is_fatbin(rest) ? embedded_fatbin_size(rest) : embedded_cubin_size(rest)) {
      code.push_back(rest.substr(0, size));
      end = start + size;
    } else {
      elf.allowance().spend(std::min(rest.size(), k_search_stretch)); // Many false starts must not be slow.
    }
  }
  return std::max(end, limit);
}

} // namespace

std::vector<std::string_view> find_embedded_code(std::string_view file,
                                                 const std::function<void(std::string_view)>& searched) {
  std::vector<std::string_view> code;
  if (!is_elf(file) || is_cubin(file)) {
    return code;
  }
  const ElfFile elf(file);
  for (const Section& section : elf.sections()) {
    std::string_view rest = is_data_section(section) ? elf.contents(section) : std::string_view();
    while (!rest.empty()) {
      searched(take(rest, search_stretch(rest, elf, code), "a section"));
    }
  }
  return code;
}

} // namespace kb::binary
