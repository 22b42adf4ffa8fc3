#include "binary/module_data.hpp"

#include "binary/attributes.hpp"
#include "model/name.hpp"
#include "sys/hash.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace kb::binary {

namespace {

constexpr std::uint64_t k_address_size = 8;
constexpr std::int64_t k_bank_count = 32;

/// Whether it is what __FILE__ gives.
bool is_source_path(std::string_view text) {
  constexpr std::array k_endings{".cu", ".cuh", ".h", ".hpp", ".hxx", ".cpp", ".cc", ".cxx", ".inl", ".inc"};
  if (!text.ends_with('\0') || contains(text, "%")) {
    return false;
  }
  text.remove_suffix(1);
  return std::ranges::any_of(k_endings, [&](std::string_view ending) { return text.ends_with(ending); });
}

bool binds_launch(const Attribute& attribute) {
  constexpr std::array k_codes{Attribute::max_threads,      Attribute::required_threads,
                               Attribute::parameter,        Attribute::cluster_size,
                               Attribute::explicit_cluster, Attribute::max_cluster_size};
  return std::ranges::count(k_codes, attribute.code) > 0;
}

} // namespace

std::string stable_name(std::string_view symbol) {
  std::string_view rest = plain_symbol(symbol);
  for (const std::string_view numbered : {"$", "_$_", "__unnamed_", "__T"}) {
    if (rest.starts_with(numbered)) {
      return "";
    }
  }
  std::string name;
  while (!rest.empty()) {
    const std::size_t length =
        is_digit(rest[0]) ? static_cast<std::size_t>(consume_integer(rest).value_or(1)) : 1;
    const std::string_view part = rest.substr(0, length);
    rest.remove_prefix(part.size());
    if (!part.starts_with("_INTERNAL_") && !part.starts_with("_GLOBAL__N_")) {
      name += length > 1 ? sprint("{}{}", length, part) : std::string(part);
    }
  }
  return name;
}

ModuleData::ModuleData(const ElfFile& cubin, const Functions& functions)
    : m_cubin(cubin), m_functions(functions) {
  const std::vector<Section>& sections = cubin.sections();
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const Section& section = sections[index];
    m_attached.emplace(section.header.sh_info, &section);
    std::string_view name = section.name;
    const std::int64_t bank = consume(name, ".nv.constant") ? parse_integer(name).value_or(-1) : -1;
    const bool is_shared_bank = bank >= 0 && bank < k_bank_count;
    if (is_shared_bank) {
      m_banks.emplace(static_cast<int>(bank), index);
    }
    if (is_shared_bank || name == ".nv.global.init") {
      m_data[index] = cubin.contents(section);
    }
  }
  for (std::size_t index = 0; index < cubin.symbol_count(); ++index) {
    if (const Symbol symbol = cubin.symbol(index);
        symbol.entry.st_size > 0 && m_data.contains(symbol.section)) {
      m_objects[{symbol.section, symbol.entry.st_value}] = index;
    }
  }
}

const std::multimap<std::uint64_t, Relocation>& ModuleData::relocations_of(std::size_t section) {
  const auto [entry, is_new] = m_relocations.try_emplace(section);
  for (auto [each, end] = m_attached.equal_range(section); is_new && each != end; ++each) {
    if (is_relocation_table(*each->second)) {
      for (const Relocation& relocation : m_cubin.relocations_in(*each->second)) {
        entry->second.emplace(relocation.offset, relocation);
      }
    }
  }
  return entry->second;
}

std::string_view ModuleData::bytes_of(std::size_t section, std::uint64_t offset, std::uint64_t size) const {
  const auto data = m_data.find(section);
  if (data == m_data.end() || offset > data->second.size()) {
    return {};
  }
  const std::string_view bytes = data->second.substr(offset, size);
  m_cubin.allowance().spend(bytes.size());
  return bytes;
}

const std::string& ModuleData::of_symbol_alone(std::size_t index) {
  const auto [entry, is_new] = m_alone.try_emplace(index);
  if (is_new && index < m_cubin.symbol_count()) {
    const Symbol symbol = m_cubin.symbol(index);
    const std::string name = stable_name(m_cubin.name_of(symbol));
    const std::uint64_t size = m_functions.of_symbol(index) ? 0 : symbol.entry.st_size;
    const std::string_view bytes = bytes_of(symbol.section, symbol.entry.st_value, size);
    entry->second =
        name.empty() && is_source_path(bytes) ? "file" : hash_hex(sprint("{} {} {}", name, size, bytes));
  }
  return entry->second;
}

// With all that the pointers in it lead to.
const std::string& ModuleData::of_symbol(std::size_t index) {
  const auto [entry, is_new] = m_symbols.try_emplace(index);
  if (!is_new || index >= m_cubin.symbol_count()) {
    return entry->second;
  }
  std::string text = of_symbol_alone(index);
  std::vector<std::size_t> reached{index};
  std::set<std::size_t> seen{index};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Symbol symbol = m_cubin.symbol(reached[next]);
    if (!m_data.contains(symbol.section)) {
      continue;
    }
    const std::uint64_t start = symbol.entry.st_value;
    const auto& pointers = relocations_of(symbol.section);
    for (auto each = pointers.lower_bound(start);
         each != pointers.end() && each->first - start < symbol.entry.st_size; ++each) {
      const Relocation& pointer = each->second;
      m_cubin.allowance().spend(sizeof pointer);
      text += sprint(" {} {}+{}", pointer.offset - start, of_symbol_alone(pointer.symbol),
                     pointer.addend.value_or(0));
      if (pointer.symbol < m_cubin.symbol_count() && seen.insert(pointer.symbol).second) {
        reached.push_back(pointer.symbol);
      }
    }
  }
  return entry->second = hash_hex(text);
}

std::string ModuleData::target_of(const Relocation& relocation) {
  return sprint("{}+{}", of_symbol(relocation.symbol), relocation.addend.value_or(0));
}

const std::string& ModuleData::of_bank(int bank) {
  const auto [entry, is_new] = m_whole_banks.try_emplace(bank);
  const auto section = m_banks.find(bank);
  if (!is_new || section == m_banks.end()) {
    return entry->second;
  }
  std::string text(m_data.at(section->second));
  for (auto each = m_objects.lower_bound({section->second, 0});
       each != m_objects.end() && each->first.first == section->second; ++each) {
    text += of_symbol_alone(each->second);
  }
  for (const auto& [offset, relocation] : relocations_of(section->second)) {
    text += target_of(relocation);
  }
  return entry->second = hash_hex(text);
}

std::string ModuleData::at(int bank, std::uint64_t offset) {
  const std::size_t section = m_banks.at(bank);
  if (auto object = m_objects.upper_bound({section, offset}); object != m_objects.begin()) {
    const auto& [place, index] = *--object;
    if (place.first == section && offset - place.second < m_cubin.symbol(index).entry.st_size) {
      return sprint("{}+{}", of_symbol(index), offset - place.second);
    }
  }
  const std::uint64_t within_address = offset % k_address_size;
  const auto& addresses = relocations_of(section);
  if (const auto address = addresses.find(offset - within_address); address != addresses.end()) {
    return sprint("{}@{}", target_of(address->second), within_address);
  }
  return sprint("{}+{}", of_bank(bank), offset);
}

std::string ModuleData::beside_code(std::size_t section) const {
  std::set<std::string> parts;
  for (auto [each, end] = m_attached.equal_range(section); each != end; ++each) {
    const Section& attached = *each->second;
    if (attached.name.starts_with(".nv.constant") && !attached.name.starts_with(".nv.constant0.")) {
      parts.insert(hash_hex(m_cubin.contents(attached)));
    }
    for (std::string_view rest = attached.name.starts_with(".nv.info.") ? m_cubin.contents(attached) : "";
         !rest.empty();) {
      if (const Attribute attribute = take_attribute(rest); binds_launch(attribute)) {
        parts.insert(sprint("{} {} {}", attribute.code, attribute.value, attribute.payload));
      }
    }
  }
  return join(std::vector(parts.begin(), parts.end()), " ");
}

} // namespace kb::binary
