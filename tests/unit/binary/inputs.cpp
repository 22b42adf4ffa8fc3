#include "binary/inputs.hpp"

#include "binary/fatbin.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb::test {

std::string sample(const std::string& name) {
  return read_file(KB_TESTS_DIR "/data/binaries/" + name, k_mib);
}

std::string sample_cubin(const std::string& name) {
  const std::string fatbin = sample(name + ".fatbin");
  std::string_view rest = fatbin;
  return std::string(binary::Unpacker().unpack(binary::take_container(rest).at(0)));
}

std::vector<DeviceImage> parse(std::string_view bytes, const ReadOptions& options) {
  return parse_binary(bytes, "input", options);
}

std::string refusal(std::string_view bytes) {
  try {
    parse(bytes);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

Kernel find_kernel(std::string_view bytes, std::string_view symbol) {
  const std::vector<Kernel> kernels = parse(bytes).at(0).kernels;
  return kernels.at(std::ranges::find(kernels, symbol, &Kernel::symbol) - kernels.begin());
}

std::string make_elf(std::vector<SectionSpec> sections, Elf64_Half type, Elf64_Half machine) {
  sections.push_back({".shstrtab", "", SHT_STRTAB});
  std::string names(1, '\0');
  std::string body;
  std::string headers = pack(Elf64_Shdr{});
  for (const SectionSpec& section : sections) {
    const auto name = static_cast<Elf64_Word>(names.size());
    names += section.name + '\0';
    const std::string& bytes = &section == &sections.back() ? names : section.bytes;
    headers += pack(Elf64_Shdr{.sh_name = name,
                               .sh_type = section.type,
                               .sh_offset = sizeof(Elf64_Ehdr) + body.size(),
                               .sh_size = bytes.size(),
                               .sh_link = section.link,
                               .sh_info = section.info});
    body += bytes + std::string(-bytes.size() % 8, '\0');
  }
  const Elf64_Ehdr header{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 0x33, 7},
                          .e_type = type,
                          .e_machine = machine,
                          .e_version = machine == EM_CUDA ? 129U : 1U,
                          .e_shoff = sizeof(Elf64_Ehdr) + body.size(),
                          .e_flags = machine == EM_CUDA ? 80U : 0U,
                          .e_ehsize = sizeof(Elf64_Ehdr),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = static_cast<Elf64_Half>(sections.size() + 1),
                          .e_shstrndx = static_cast<Elf64_Half>(sections.size())};
  return pack(header) + body + headers;
}

std::string make_attribute(std::uint8_t code, const std::string& payload) {
  return pack(std::uint8_t{4}, code, static_cast<std::uint16_t>(payload.size())) + payload;
}

std::string make_cubin(const std::vector<FunctionSpec>& functions, std::vector<SectionSpec> extra) {
  std::vector<SectionSpec> sections;
  std::string symbols = pack(Elf64_Sym{});
  std::string names(1, '\0');
  std::string info;
  for (const FunctionSpec& function : functions) {
    sections.push_back({".text.f", function.code});
    const auto number = static_cast<Elf64_Word>(sections.size());
    symbols += pack(Elf64_Sym{.st_name = static_cast<Elf64_Word>(names.size()),
                              .st_info = STT_FUNC,
                              .st_other = static_cast<unsigned char>(function.is_kernel ? 0x10 : 0),
                              .st_shndx = static_cast<Elf64_Section>(number)});
    names += function.name + '\0';
    info += make_attribute(0x2f, pack(number, 24)) + make_attribute(0x11, pack(number, function.frame));
    extra.push_back({".nv.info.f", function.attributes, SHT_LOPROC, number});
  }
  sections.push_back({".strtab", names, SHT_STRTAB});
  sections.push_back({".symtab", symbols, SHT_SYMTAB, 0, static_cast<Elf64_Word>(sections.size())});
  sections.push_back({".nv.info", info, SHT_LOPROC});
  sections.insert(sections.end(), extra.begin(), extra.end());
  return make_elf(std::move(sections), ET_EXEC, EM_CUDA);
}

std::string make_entry(std::uint16_t kind, std::uint32_t arch, const std::string& payload) {
  std::string header = pack(kind, std::uint16_t{0x101}, 64, std::uint64_t{payload.size()});
  header.resize(64);
  return patched(header, 28, arch) + payload;
}

std::string make_fatbin(const std::string& entries) {
  return pack(0xba55ed50, std::uint16_t{1}, std::uint16_t{16}, std::uint64_t{entries.size()}) + entries;
}

std::string make_member(const std::string& name, const std::string& bytes, bool thin) {
  const std::string header = sprint("{:<48}{:<10}`\n", name, bytes.size());
  return thin ? header : header + bytes + std::string(bytes.size() % 2, '\n');
}

} // namespace kb::test
