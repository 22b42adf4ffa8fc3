#include "inputs/triton/cache.hpp"

#include "inputs/triton/autotuning.hpp"
#include "inputs/triton/inductor.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace kb {

namespace {

/// What Triton writes for each compile, sorted. It also writes an index of them, "__grp__NAME.json".
constexpr std::string_view k_entry_extensions[] = {".cubin", ".json",   ".llir",  ".ptx",
                                                   ".sass",  ".source", ".ttgir", ".ttir"};
constexpr std::string_view k_index_prefix = "__grp__";

bool has_file(const ListedFolder& folder, std::string_view name, std::string_view extension) {
  return std::ranges::binary_search(folder.files, std::string(name).append(extension));
}

/// Triton names each entry's folder by a hash.
bool is_named_by_hash(const fs::path& folder) {
  constexpr std::size_t k_shortest_hash = 32;
  return folder.filename().native().size() >= k_shortest_hash;
}

TritonFiles files_of(const ListedFolder& folder, const std::string& name) {
  TritonFiles files{.folder = folder.path,
                    .name = name,
                    .has_cubin = has_file(folder, name, ".cubin"),
                    .has_metadata = has_file(folder, name, ".json")};
  for (const std::string_view extension : {".ttgir", ".ttir"}) { // Gluon has only the first.
    files.ir_extension = has_file(folder, name, extension) ? extension : files.ir_extension;
  }
  return files;
}

std::set<std::string> possible_compiles(const ListedFolder& folder) {
  std::set<std::string> names;
  for (std::string_view file : folder.files) {
    if (file.ends_with(".cubin") || file.ends_with(".ttir") ||
        (consume(file, k_index_prefix) && file.ends_with(".json"))) {
      names.emplace(file.substr(0, file.rfind('.')));
    }
  }
  return names;
}

void take_files_of(const std::string& name, ListedFolder& folder) {
  std::erase_if(folder.files, [&](std::string_view file) {
    consume(file, k_index_prefix);
    return consume(file, name) && std::ranges::count(k_entry_extensions, file) > 0;
  });
}

std::vector<TritonEntry> take_entries_of(ListedFolder& folder) {
  std::vector<TritonEntry> entries;
  for (const std::string& name : possible_compiles(folder)) {
    TritonFiles files = files_of(folder, name);
    const bool has_index = has_file(folder, std::string(k_index_prefix).append(name), ".json");
    const bool has_ir = !files.ir_extension.empty();
    if (has_index ||
        (files.has_cubin && (has_ir || (files.has_metadata && is_triton_metadata(files.path(".json")))))) {
      entries.push_back(read_triton_entry(std::move(files)));
      take_files_of(name, folder);
    } else if (has_ir && is_named_by_hash(folder.path)) {
      take_files_of(name, folder); // The compile failed, so its PTX never runs.
    }
  }
  return entries;
}

std::vector<std::string> files_ending_in(std::string_view suffix, const std::vector<ListedFolder>& folders) {
  std::vector<std::string> paths;
  for (const ListedFolder& folder : folders) {
    for (const std::string& file : folder.files) {
      if (file.ends_with(suffix)) {
        paths.push_back(folder.path / file);
      }
    }
  }
  return paths;
}

/// torch.compile has a cache for each GPU, so an entry can be there several times. It runs if any copy does.
Measurements measurements_of(std::vector<TritonEntry>& entries) {
  Measurements result;
  result.kernels.reserve(entries.size());
  std::unordered_map<std::string_view, std::size_t> places;
  for (TritonEntry& entry : entries) {
    if (!entry.kernel) {
      const TritonFiles& files = entry.files;
      result.unmeasured.push_back(
          {files.path(files.has_cubin ? ".cubin" : ".json"), "", std::string(entry.problem)});
      continue;
    }
    const auto [place, is_new] = places.try_emplace(entry.hash, result.kernels.size());
    if (is_new || entry.hash.empty()) {
      result.kernels.push_back(std::move(*entry.kernel));
    } else if (!entry.kernel->lost_autotuning()) {
      result.kernels[place->second].triton->lost_autotuning = false;
    }
  }
  return result;
}

} // namespace

Measurements take_triton_entries(std::vector<ListedFolder>& folders, const Progress& progress) {
  std::vector<std::vector<TritonEntry>> by_folder(folders.size());
  parallel_for(
      folders.size(), [&](std::size_t i) { by_folder[i] = take_entries_of(folders[i]); }, progress);
  std::vector<TritonEntry> entries;
  for (std::vector<TritonEntry>& some : by_folder) {
    std::ranges::move(some, std::back_inserter(entries));
  }
  if (entries.empty()) {
    return {};
  }
  mark_autotune_losers(entries, files_ending_in(k_autotune_suffix, folders));
  mark_inductor_losers(entries, files_ending_in(k_best_config_suffix, folders));
  return measurements_of(entries);
}

bool may_describe_triton_kernel(const fs::path& name) {
  const fs::path extension = name.extension();
  return extension == ".json" || extension == ".ttir" || extension == ".ttgir" ||
         extension == k_best_config_suffix;
}

Measurements read_triton_cubin(const fs::path& cubin) {
  ListedFolder folder{cubin.parent_path()};
  for (const std::string_view extension : k_entry_extensions) {
    if (const fs::path file = fs::path(cubin).replace_extension(extension); is_file(file)) {
      folder.files.push_back(file.filename());
    }
  }
  std::vector<TritonEntry> entries = take_entries_of(folder);
  return measurements_of(entries);
}

} // namespace kb
