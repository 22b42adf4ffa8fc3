#include "binary/functions.hpp"

#include "binary/attributes.hpp"
#include "sass/scan.hpp"

#include <algorithm>

// Each kernel or standalone function F has a section .text.F, and its other sections (.nv.info.F,
// .nv.shared.F, .nv.constantN.F) point to that one through sh_info. The .nv.merc.* sections of sm_100 and
// later describe a second encoding of the same code, and are ignored.

namespace kb::binary {

namespace {

constexpr unsigned k_entry_flag = 0x10; // In st_other.
constexpr std::uint32_t k_unknown_stack = 0xffffffff;
constexpr std::uint32_t k_spill_annotation = 1;
constexpr int k_no_register_cap = 255;

/// For each section, the function that it is the code of.
using Owners = std::vector<std::optional<std::size_t>>;

/// An embedded function's symbol is "$OWNER$NAME", or "$__internal_N_$NAME" for a helper since CUDA 12.4.
std::string_view embedded_name(std::string_view symbol, std::string_view owner) {
  std::string_view rest = symbol.substr(1);
  if (consume(rest, owner) && consume(rest, "$")) {
    return rest;
  }
  return symbol.substr(symbol.find('$', 1) + 1);
}

Owners read_symbols(const ElfFile& cubin, Functions& functions) {
  Owners owners(cubin.sections().size());
  functions.by_symbol.resize(cubin.symbol_count());
  functions.all.reserve(static_cast<std::size_t>(std::ranges::count_if(
      cubin.sections(), [](const Section& section) { return section.name.starts_with(".text."); })));
  for (std::size_t index = 0; index < cubin.symbol_count(); ++index) {
    const Symbol symbol = cubin.symbol(index);
    if (ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC) {
      continue;
    }
    Function function{
        .name = cubin.name_of(symbol), .section = symbol.section, .offset = symbol.entry.st_value};
    function.owner = functions.all.size();
    if (function.name.empty()) {
      throw damaged("a function has no name");
    }
    if (symbol.section != 0 && function.offset != 0) {
      function.kind = Function::Kind::embedded;
    } else if (symbol.section != 0) {
      if (owners[symbol.section]) { // An alias.
        functions.by_symbol[index] = owners[symbol.section];
        continue;
      }
      const bool is_kernel = (symbol.entry.st_other & k_entry_flag) != 0;
      function.kind = is_kernel ? Function::Kind::kernel : Function::Kind::standalone;
      function.code = cubin.contents(cubin.sections()[symbol.section]);
      function.section_code = function.code;
      owners[symbol.section] = function.owner;
    }
    functions.by_symbol[index] = function.owner;
    functions.all.push_back(std::move(function));
  }
  return owners;
}

/// Gives each embedded function its part of its owner's code.
void place_embedded(Functions& functions, const Owners& owners) {
  std::vector<Function>& all = functions.all;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (Function& function = all[index]; function.kind == Function::Kind::embedded) {
      const auto owner = owners[function.section];
      if (!owner || function.offset > all[*owner].code.size()) {
        throw damaged("a function is outside the code");
      }
      function.owner = *owner;
      function.name = embedded_name(function.name, all[*owner].name);
      all[*owner].embedded.push_back(index);
    }
  }
  for (Function& owner : all) {
    std::ranges::sort(owner.embedded, {}, [&](std::size_t index) { return all[index].offset; });
    for (auto index = owner.embedded.rbegin(); index != owner.embedded.rend(); ++index) {
      all[*index].code = owner.code.substr(all[*index].offset);
      owner.code = owner.code.substr(0, all[*index].offset);
    }
  }
}

void read_module_attributes(std::string_view section, Functions& functions) {
  while (!section.empty()) {
    const Attribute attribute = take_attribute(section);
    const auto index = attribute.words() == 2 ? functions.of_symbol(attribute.word(0)) : std::nullopt;
    if (!index) {
      continue;
    }
    Function& function = functions.all[*index];
    const std::uint32_t value = attribute.word(1);
    if (attribute.code == Attribute::registers) {
      function.registers = value;
    } else if (attribute.code == Attribute::frame_size) {
      function.frame = value;
    } else if (attribute.code == Attribute::stack_size) {
      function.stack = value == k_unknown_stack ? Figure() : value;
    }
  }
}

Figure thread_count(const Attribute& attribute) {
  std::int64_t threads = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (__builtin_mul_overflow(threads, attribute.word(axis), &threads) || threads > k_max_figure) {
      throw damaged("a launch bound is out of range");
    }
  }
  return threads == 0 ? Figure() : threads;
}

void read_spill_marks(const Attribute& attribute, std::size_t owner, Functions& functions) {
  for (std::size_t word = 0; word + 1 < attribute.words(); word += 2) {
    if (attribute.word(word) == k_spill_annotation) {
      const std::uint32_t offset = attribute.word(word + 1);
      Function& function = functions.all[functions.at(owner, offset)];
      function.spill_marks.push_back(offset - function.offset);
    }
  }
}

void read_jump_tables(const Attribute& attribute, Function& function) {
  constexpr std::size_t head = 3;
  for (std::size_t word = 0; word + head <= attribute.words();) {
    const std::size_t end = word + head + attribute.word(word + 2);
    if (end > attribute.words()) {
      break;
    }
    sass::JumpTable& table = function.jump_tables.emplace_back(sass::JumpTable{attribute.word(word)});
    for (word += head; word < end; ++word) {
      table.targets.push_back(attribute.word(word));
    }
  }
}

void read_function_attributes(std::string_view section, std::size_t index, Functions& functions) {
  Function& function = functions.all[index];
  std::uint32_t parameter_area = 0;
  while (!section.empty()) {
    switch (const Attribute attribute = take_attribute(section); attribute.code) {
    case Attribute::max_threads:
    case Attribute::required_threads:
      function.launch_bound = thread_count(attribute);
      break;
    case Attribute::parameter_area:
      parameter_area = attribute.word(1) & 0xffff;
      break;
    case Attribute::parameter:
      function.parameters.push_back({attribute.word(1) >> 16, attribute.word(2) >> 18});
      break;
    case Attribute::register_cap:
      function.register_cap = attribute.value >= k_no_register_cap ? Figure() : attribute.value;
      break;
    case Attribute::barriers:
      function.barriers = attribute.value;
      break;
    case Attribute::cuda_version:
      function.version = static_cast<int>(attribute.word(0) & 0xffff);
      break;
    case Attribute::externals:
      for (std::size_t word = 0; word < attribute.words(); ++word) {
        function.externals.push_back(attribute.word(word));
      }
      break;
    case Attribute::jump_tables:
      read_jump_tables(attribute, function);
      break;
    case Attribute::annotations:
      read_spill_marks(attribute, index, functions);
      break;
    default:
      break;
    }
  }
  std::ranges::sort(function.jump_tables, {}, &sass::JumpTable::branch);
  std::ranges::sort(function.parameters, {}, &sass::Parameter::offset);
  for (sass::Parameter& parameter : function.parameters) {
    parameter.offset += parameter_area;
  }
}

std::int64_t size_of(const Section& section) {
  if (section.header.sh_size > 0xffffffff) {
    throw damaged("a section's size is out of range");
  }
  return static_cast<std::int64_t>(section.header.sh_size);
}

/// From sm_90 on, a finished cubin counts the system's reserve in every shared section that is not empty.
std::int64_t static_shared_memory(const Section& section, const Toolchain& toolchain) {
  constexpr std::int64_t reserve = 1024;
  const bool reserved = toolchain.arch.number >= 90 && !toolchain.relocatable && size_of(section) >= reserve;
  return size_of(section) - (reserved ? reserve : 0);
}

void read_function_sections(const ElfFile& cubin, const Toolchain& toolchain, const Owners& owners,
                            Functions& functions) {
  constexpr std::size_t max_banks = 32;
  for (const Section& section : cubin.sections()) {
    const auto index = section.header.sh_info < owners.size() ? owners[section.header.sh_info] : std::nullopt;
    if (!index) {
      continue;
    }
    Function& function = functions.all[*index];
    if (std::string_view name = section.name; name.starts_with(".nv.info.")) {
      read_function_attributes(cubin.contents(section), *index, functions);
    } else if (name.starts_with(".nv.shared.")) {
      function.shared_memory = static_shared_memory(section, toolchain);
    } else if (consume(name, ".nv.constant")) {
      const auto bank = static_cast<std::uint64_t>(consume_integer(name).value_or(-1));
      if (bank < max_banks && function.constants.size() < max_banks) {
        function.constants.emplace_back(static_cast<int>(bank), size_of(section));
      }
    }
  }
}

/// From sm_90 on, CUDA 12.9 and later give each embedded function its owner's frame in place of its own.
void forget_copied_frames(Functions& functions) {
  std::vector<Function>& all = functions.all;
  for (const Function& owner : all) {
    if (std::ranges::all_of(owner.embedded,
                            [&](std::size_t index) { return all[index].frame == owner.frame; })) {
      for (const std::size_t index : owner.embedded) {
        all[index].frame.reset();
      }
    }
  }
}

/// An attribute's length has 16 bits, and ptxas (13.2) lets it wrap: marks are lost 8,192 at a time.
void find_lost_marks(Functions& functions, int arch) {
  constexpr std::size_t wrap = 8192;
  for (Function& owner : functions.all) {
    if (owner.frame == 0 || owner.section_code.size() < wrap * sass::k_instruction_size) {
      continue;
    }
    std::size_t marks = owner.spill_marks.size();
    for (const std::size_t index : owner.embedded) {
      marks += functions.all[index].spill_marks.size();
    }
    const sass::LocalAccesses accesses = sass::count_local_accesses(owner.section_code, arch);
    owner.marks_may_be_lost = accesses.stores + accesses.loads >= marks + wrap;
  }
}

void mark_debug_functions(const ElfFile& cubin, const Toolchain& toolchain, Functions& functions) {
  const Section* info = cubin.find(".debug_info");
  if (info == nullptr || cubin.find(".nv_debug_info_reg_sass") == nullptr) {
    return;
  }
  // A link can mix code built with and without -G, so there each function needs a debug entry of its own.
  for (Function& function : functions.all) {
    function.debug = !toolchain.linked;
  }
  for (const Relocation& relocation : cubin.relocations_of(*info)) {
    if (const auto index = functions.of_symbol(relocation.symbol)) {
      functions.all[*index].debug = true;
    }
  }
}

} // namespace

std::size_t Functions::at(std::size_t owner, std::uint64_t offset) const {
  const std::vector<std::size_t>& embedded = all[owner].embedded;
  const auto next =
      std::ranges::upper_bound(embedded, offset, {}, [&](std::size_t index) { return all[index].offset; });
  return next == embedded.begin() ? owner : *std::prev(next);
}

sass::Section::Symbol symbol_of(const Function& function) {
  return {.name = function.name,
          .offset = function.offset,
          .size = function.code.size(),
          .internal = function.internal,
          .is_kernel = function.kind == Function::Kind::kernel};
}

Functions read_functions(const ElfFile& cubin, const Toolchain& toolchain) {
  Functions functions;
  const Owners owners = read_symbols(cubin, functions);
  place_embedded(functions, owners);
  for (Function& function : functions.all) {
    function.internal = function.kind != Function::Kind::kernel &&
                        (function.name.starts_with("__internal_") || function.name.starts_with("__cuda_"));
    function.version = toolchain.version;
    // ABI 7 keeps the barriers in the flags of the code's section, and ABI 8 in an attribute.
    function.barriers =
        static_cast<std::int64_t>(cubin.sections()[function.section].header.sh_flags >> 20 & 0x1f);
  }
  read_module_attributes(cubin.contents(".nv.info"), functions);
  if (toolchain.arch.number >= 90) {
    forget_copied_frames(functions);
  }
  read_function_sections(cubin, toolchain, owners, functions);
  find_lost_marks(functions, toolchain.arch.number);
  mark_debug_functions(cubin, toolchain, functions);
  return functions;
}

} // namespace kb::binary
