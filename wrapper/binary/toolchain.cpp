#include "binary/toolchain.hpp"

#include "binary/attributes.hpp"

// There are two generations of cubin. ABI 7 is CUDA 12 up to sm_90; ABI 8 is CUDA 12 from sm_100, and
// CUDA 13.

namespace kb::binary {

namespace {

void read_abi_7(const ElfFile& cubin, Toolchain& toolchain) {
  const GElf_Ehdr& header = cubin.header();
  toolchain.arch = {static_cast<int>(header.e_flags & 0xff), (header.e_flags & 0x800) != 0 ? 'a' : '\0'};
  if (header.e_version >= 10 && header.e_version <= 999) {
    toolchain.version = static_cast<int>(header.e_version);
  }
  // The tool is not named. But ptxas begins with a function's registers, and nvlink reverses the records.
  std::string_view info = cubin.contents(".nv.info");
  while (!info.empty()) {
    const std::uint8_t code = take_attribute(info).code;
    if (code == Attribute::registers || code == Attribute::frame_size) {
      toolchain.linked = code == Attribute::frame_size;
      break;
    }
  }
}

/// The first note is that of the tool that wrote the file; nvlink appends the notes of its inputs. A note has
/// two words, then the offsets of four strings (tool, release, build, options), then the strings.
void read_tool_note(std::string_view notes, Toolchain& toolchain) {
  const auto header = load<Elf64_Nhdr>(notes, 0, "the toolkit note");
  const std::string_view note = slice(notes, sizeof header + (std::uint64_t{header.n_namesz} + 3) / 4 * 4,
                                      header.n_descsz, "the toolkit note");
  const auto text = [&](std::size_t index) {
    const std::size_t start = std::size_t{24} + load<std::uint32_t>(note, 8 + 4 * index, "the toolkit note");
    const std::string_view rest = note.substr(std::min(start, note.size()));
    return rest.substr(0, rest.find('\0'));
  };
  const auto after = [](std::string_view all, std::string_view key) {
    const std::size_t at = all.find(key);
    return at == std::string_view::npos ? std::string_view() : all.substr(at + key.size());
  };
  // The driver signs all that it makes in one way, so only the notes of inputs show that it linked.
  const auto next_note = static_cast<std::size_t>(note.end() - notes.begin()) + 3;
  toolchain.linked = text(0) == "nvlink" || (text(0) == "nvJIT API" && notes.size() > next_note);

  std::string_view release = after(text(1), "release ");
  const auto major = consume_integer(release).value_or(0);
  const auto minor = consume(release, ".") ? consume_integer(release).value_or(-1) : -1;
  if (major >= 1 && major <= 99 && minor >= 0 && minor <= 9) {
    toolchain.version = static_cast<int>(major * 10 + minor);
  }

  // Nothing else in the cubin records a family-specific target.
  std::string_view arch = after(text(3), "-arch sm_");
  if (consume_integer(arch) && arch.starts_with('f')) {
    toolchain.arch.suffix = 'f';
  }
}

void read_abi_8(const ElfFile& cubin, Toolchain& toolchain) {
  toolchain.arch.number = static_cast<int>(cubin.header().e_flags >> 8 & 0xff);
  if (const std::string_view notes = cubin.contents(".note.nv.tkinfo"); !notes.empty()) {
    read_tool_note(notes, toolchain);
  }
  // CUDA 12 flags an architecture-specific target in the header, and CUDA 13 with an attribute.
  constexpr std::uint8_t arch_specific = 9;
  bool specific = toolchain.version < 130 && (cubin.header().e_flags & 0x8) != 0;
  for (std::string_view rest = cubin.contents(".nv.compat"); !rest.empty();) {
    const Attribute attribute = take_attribute(rest);
    specific |= attribute.code == arch_specific && attribute.value == 1;
  }
  if (specific && toolchain.arch.suffix == 0) {
    toolchain.arch.suffix = 'a';
  }
}

} // namespace

Toolchain read_toolchain(const ElfFile& cubin) {
  const GElf_Ehdr& header = cubin.header();
  const int abi = header.e_ident[EI_ABIVERSION];
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || (abi != 7 && abi != 8)) {
    throw unknown_format(sprint("the cubin format (ABI {}, ELF class {})", abi, header.e_ident[EI_CLASS]));
  }
  Toolchain toolchain{.relocatable = header.e_type == ET_REL};
  if (abi == 7) {
    read_abi_7(cubin, toolchain);
  } else {
    read_abi_8(cubin, toolchain);
  }
  if (toolchain.arch.number < 10) {
    throw damaged("a cubin has no valid architecture");
  }
  toolchain.linked &= !toolchain.relocatable;
  return toolchain;
}

} // namespace kb::binary
