#include "recorder/modules.hpp"

#include "recorder/files.hpp"
#include "recorder/owner.hpp"
#include "recorder/sections.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cinttypes>
#include <cstdio>
#include <optional>
#include <utility>

namespace kb::recorder {

namespace {

/// Only a program that turns lazy loading off comes near it.
constexpr std::size_t k_most_held_bytes = std::size_t{1} << 30;

thread_local std::optional<std::uint32_t> last_loaded;

/// As hash_hex() of sys/hash.hpp gives it.
std::string hash_of(std::string_view bytes) {
  char digits[17];
  std::snprintf(digits, sizeof digits, "%016" PRIx64, XXH3_64bits(bytes.data(), bytes.size()));
  return digits;
}

} // namespace

void Modules::load(const cupti::Module& module) {
  const std::string_view cubin(module.cubin, module.cubin == nullptr ? 0 : module.size);
  Loaded loaded{.code = {.is_nvidias = is_called_by_nvidia()}};
  constexpr std::string_view k_code_section = ".text.";
  for (const NamedSection& section : sections_of(cubin)) {
    if (section.name.starts_with(k_code_section)) {
      loaded.functions.emplace(section.name.substr(k_code_section.size()), nullptr);
    }
  }
  const std::lock_guard lock(m_mutex);
  if (!loaded.code.is_nvidias && m_held_bytes + cubin.size() <= k_most_held_bytes) {
    loaded.cubin = cubin;
    m_held_bytes += cubin.size();
  }
  m_loaded[module.id] = std::move(loaded);
  last_loaded = module.id;
}

void Modules::unload(std::uint32_t id) {
  const std::lock_guard lock(m_mutex);
  if (const auto gone = m_loaded.extract(id)) {
    m_held_bytes -= gone.mapped().cubin.size();
  }
}

void Modules::name_last(Handle handle) {
  const std::lock_guard lock(m_mutex);
  const auto id = std::exchange(last_loaded, std::nullopt);
  if (id && m_loaded.contains(*id)) {
    m_loaded[*id].handle = handle;
  }
}

/// Several modules can have a kernel of one name. If no handle tells them apart, the driver loads them
/// lazily, so it is the newest in which no other function has been taken for that kernel.
Modules::Loaded* Modules::find(Handle function, Handle module, const std::string& symbol) {
  Loaded* best = nullptr;
  int best_rank = 0;
  for (auto& [id, loaded] : m_loaded) {
    const auto taken = loaded.functions.find(symbol);
    if (taken == loaded.functions.end()) {
      continue;
    }
    const bool is_certain = taken->second == function || (module != nullptr && loaded.handle == module);
    const bool is_free = taken->second == nullptr && loaded.handle == nullptr;
    if (const int rank = is_certain ? 2 : is_free ? 1 : 0; rank >= best_rank) {
      best = &loaded;
      best_rank = rank;
    }
  }
  return best;
}

Modules::Code Modules::keep(Handle function, Handle module, const std::string& symbol) {
  if (is_nvidia_kernel(symbol) || is_called_by_nvidia()) {
    return {.is_nvidias = true};
  }
  const std::lock_guard lock(m_mutex);
  Loaded* loaded = find(function, module, symbol);
  if (loaded == nullptr) {
    return {};
  }
  loaded->functions[symbol] = function;
  if (!loaded->cubin.empty()) {
    const std::string cubin = std::exchange(loaded->cubin, {});
    m_held_bytes -= cubin.size();
    const std::string hash = hash_of(cubin);
    loaded->code.hash = replace_file(m_folder + "/" + hash + ".cubin", cubin) ? hash : "";
  }
  return loaded->code;
}

} // namespace kb::recorder
