#include "inputs/triton/cache.hpp"

#include "inputs/triton/autotuning.hpp"
#include "inputs/triton/cache_folder.hpp"
#include "inputs/triton/inductor.hpp"

#include <algorithm>
#include <unordered_map>

namespace kb {

namespace {

struct VisitedFolder {
  CacheFolder listing;
  std::vector<TritonEntry> entries;
};

struct CacheContents {
  std::vector<TritonEntry> entries;
  std::vector<std::string> autotune_records;
  std::vector<std::string> best_configs;
  std::unordered_set<std::string> taken;
  bool has_other_files = false;
};

VisitedFolder visit_cache_folder(const std::string& path) {
  VisitedFolder folder{list_cache_folder(path)};
  for (TritonFiles& files : folder.listing.compiles) {
    folder.entries.push_back(read_triton_entry(std::move(files)));
  }
  return folder;
}

/// Reads the folders of one depth on all cores, and returns those of the next.
std::vector<std::string> read_cache_level(const std::vector<std::string>& paths, const Progress& progress,
                                          CacheContents& contents) {
  std::vector<VisitedFolder> folders(paths.size());
  parallel_for(
      paths.size(), [&](std::size_t i) { folders[i] = visit_cache_folder(paths[i]); }, progress);
  std::vector<std::string> next;
  contents.entries.reserve(contents.entries.size() + folders.size());
  for (std::size_t i = 0; i < folders.size(); ++i) {
    CacheFolder& listing = folders[i].listing;
    if (listing.is_alone) {
      contents.taken.insert(paths[i]);
    }
    // A folder that lists as empty may be unreadable, which the walk for other files reports.
    const bool only_leads_on = !listing.has_files && !listing.subfolders.empty();
    contents.has_other_files = contents.has_other_files || !(listing.is_alone || only_leads_on);
    contents.taken.insert(listing.own_files.begin(), listing.own_files.end());
    std::ranges::move(folders[i].entries, std::back_inserter(contents.entries));
    std::ranges::move(listing.autotune_records, std::back_inserter(contents.autotune_records));
    std::ranges::move(listing.best_configs, std::back_inserter(contents.best_configs));
    std::ranges::move(listing.subfolders, std::back_inserter(next));
  }
  return next;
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

TritonCache read_triton_cache(const fs::path& folder, const Progress& progress) {
  CacheContents contents;
  for (std::vector<std::string> level{folder}; !level.empty();) {
    level = read_cache_level(level, progress, contents);
  }
  if (!contents.has_other_files) {
    contents.taken.insert(folder);
  }
  mark_autotune_losers(contents.entries, contents.autotune_records);
  mark_inductor_losers(contents.entries, contents.best_configs);
  return {measurements_of(contents.entries), std::move(contents.taken)};
}

bool may_describe_triton_kernel(const fs::path& name) {
  const fs::path extension = name.extension();
  return extension == ".json" || extension == ".ttir" || extension == ".ttgir" ||
         extension == k_best_config_suffix;
}

Measurements read_triton_cubin(const fs::path& cubin) {
  std::vector<TritonEntry> entries;
  for (TritonFiles& files : list_cache_folder(cubin.parent_path()).compiles) {
    if (files.name == cubin.stem()) {
      entries.push_back(read_triton_entry(std::move(files)));
    }
  }
  return measurements_of(entries);
}

} // namespace kb
