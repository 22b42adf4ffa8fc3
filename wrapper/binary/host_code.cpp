#include "binary/host_code.hpp"

#include "binary/cubin.hpp"
#include "binary/elf_file.hpp"
#include "binary/fatbin.hpp"

#include <algorithm>
#include <set>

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

/// For each module that was compiled with -rdc, in the order of the link, whether a device link took it in.
/// Each such module leaves its name in __nv_module_id, and a device link leaves "def NAME" for each input.
std::vector<bool> find_linked_modules(const ElfFile& elf) {
  std::vector<std::string_view> names;
  std::set<std::string_view> linked;
  for (std::string_view name : split(elf.contents("__nv_module_id"), '\0')) {
    if (consume(name, "def ")) {
      linked.insert(name);
    } else if (!name.empty() && name != "__NV_MODULE_ID") { // That is from a module without -rdc.
      names.push_back(name);
    }
  }
  std::vector<bool> modules;
  modules.reserve(names.size());
  for (const std::string_view name : names) {
    modules.push_back(linked.contains(name));
  }
  return modules;
}

/// A linked file still carries the inputs of its device link, whose figures the link has replaced.
void add_unlinked_code(const ElfFile& elf, std::string_view section, std::vector<DeviceCode>& code) {
  const std::vector<bool> linked = find_linked_modules(elf);
  if (std::ranges::count(linked, false) == 0) {
    return;
  }
  std::vector<std::string_view> containers;
  while (!section.empty()) {
    const std::string_view rest = section;
    take_container(section);
    containers.push_back(rest.substr(0, rest.size() - section.size()));
  }
  if (containers.size() != linked.size() && std::ranges::count(linked, true) > 0) {
    code.push_back({.problem =
                        "some of its relocatable code (-rdc) has had no device link, and which cannot be "
                        "told; give its objects too"});
    return;
  }
  for (std::size_t index = 0; index < containers.size(); ++index) {
    if (index >= linked.size() || !linked[index]) {
      code.push_back({containers[index], true});
    }
  }
}

/// Under gcc's -flto the fatbin stays assembly text, inside gcc's own format, until the host link.
bool hides_code_in_host_lto(const ElfFile& elf) {
  return std::ranges::any_of(elf.sections(), [&](const Section& section) {
    return section.name.starts_with(".gnu.lto_.symtab") && contains(elf.contents(section), "fatbinData");
  });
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
  const bool linked = elf.header().e_type != ET_REL && elf.find(".nv_fatbin") != nullptr;
  std::vector<DeviceCode> code;
  std::uint64_t total = 0;
  for (const Section& section : elf.sections()) {
    const bool relocatable = section.name == "__nv_relfatbin";
    const bool offloaded = section.name == ".llvm.offloading" && !linked;
    if (!relocatable && !offloaded && section.name != ".nv_fatbin") {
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
    if (offloaded) {
      add_offloaded_code(bytes, code);
    } else if (relocatable && linked) {
      add_unlinked_code(elf, bytes, code);
    } else {
      code.push_back({bytes, relocatable});
    }
  }
  if (code.empty() && hides_code_in_host_lto(elf)) {
    code.push_back({.problem =
                        "the host compiler's -flto hides its device code; give the linked file, or add "
                        "-Xcompiler -ffat-lto-objects"});
  }
  return code;
}

} // namespace kb::binary
