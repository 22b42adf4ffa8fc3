#include "binary/host_code.hpp"

#include "binary/cubin.hpp"
#include "binary/elf_file.hpp"
#include "binary/fatbin.hpp"

#include <algorithm>

namespace kb::binary {

namespace {

/// The start of an image in LLVM's offloading format, which clang's new driver uses for -fgpu-rdc.
struct OffloadHeader {
  std::uint32_t magic;
  std::uint32_t version;
  std::uint64_t size;
  std::uint64_t entry_offset;
  std::uint64_t entry_size;
};

struct OffloadEntry {
  std::uint64_t unused[3];
  std::uint64_t image_offset;
  std::uint64_t image_size;
};

void add_offloaded_code(std::string_view section, std::vector<DeviceCode>& code) {
  while (!section.empty()) {
    const auto header = load<OffloadHeader>(section, 0, "an offloading image");
    if (header.magic != 0xad10ff10 || header.size < sizeof header) {
      throw damaged("an offloading image's header is invalid");
    }
    if (header.version != 1) {
      throw unknown_format(sprint("version {} of LLVM's offloading format", header.version));
    }
    const std::string_view whole = take(section, header.size, "an offloading image");
    const auto entry = load<OffloadEntry>(whole, header.entry_offset, "an offloading image");
    const std::string_view image = slice(whole, entry.image_offset, entry.image_size, "an offloading image");
    // The same section carries code for other vendors' devices.
    if (is_cubin(image) || is_fatbin(image)) {
      code.push_back({image, true});
    } else if (!is_elf(image) && contains(whole, "nvptx")) {
      throw Error("its device code is LLVM bitcode, which has no figures; give the linked file instead");
    }
    section.remove_prefix(std::min(section.find_first_not_of('\0'), section.size()));
  }
}

} // namespace

std::vector<DeviceCode> find_device_code(std::string_view file) {
  if (is_fatbin(file) || is_cubin(file)) {
    return {{file}};
  }
  if (!is_elf(file)) {
    throw Error("not an ELF file, archive, cubin or fatbin; give a file that the CUDA build made");
  }
  const ElfFile elf(file);
  // A linked file still carries the inputs of its device link, whose figures the link has replaced.
  const bool linked = elf.header().e_type != ET_REL && elf.find(".nv_fatbin") != nullptr;
  std::vector<DeviceCode> code;
  std::uint64_t total = 0;
  for (const Section& section : elf.sections()) {
    const bool relocatable = section.name == "__nv_relfatbin" || section.name == ".llvm.offloading";
    if (relocatable ? linked : section.name != ".nv_fatbin") {
      continue;
    }
    if (section.header.sh_type == SHT_NOBITS) {
      throw Error("it holds debug information only; give the file that it was split from");
    }
    const std::string_view bytes = elf.contents(section);
    total += bytes.size();
    if (total > file.size()) {
      throw damaged("its sections overlap");
    }
    if (section.name == ".llvm.offloading") {
      add_offloaded_code(bytes, code);
    } else {
      code.push_back({bytes, relocatable});
    }
  }
  return code;
}

} // namespace kb::binary
