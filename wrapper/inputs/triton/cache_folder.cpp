#include "inputs/triton/cache_folder.hpp"

#include "inputs/triton/autotuning.hpp"
#include "inputs/triton/inductor.hpp"
#include "sys/text.hpp"

#include <dirent.h>

#include <algorithm>

namespace kb {

namespace {

struct FolderNames {
  std::vector<std::string> files; ///< Sorted.
  std::vector<std::string> folders;

  bool has(std::string_view name, std::string_view extension) const {
    return std::ranges::binary_search(files, std::string(name).append(extension));
  }
};

/// With fs::directory_iterator, taking the paths apart would cost more than reading the kernels.
FolderNames names_in_folder(const std::string& path) {
  FolderNames names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  while (const dirent* item = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view name = item->d_name;
    std::error_code ignored;
    const bool is_subfolder = item->d_type == DT_UNKNOWN
                                  ? fs::is_directory(fs::symlink_status(fs::path(path) / name, ignored))
                                  : item->d_type == DT_DIR;
    if (name != "." && name != "..") {
      (is_subfolder ? names.folders : names.files).emplace_back(name);
    }
  }
  std::ranges::sort(names.files);
  std::ranges::sort(names.folders);
  return names;
}

/// The names that a cubin or Triton's index of an entry, "__grp__NAME.json", speaks of.
std::vector<std::string_view> compiled_names(const FolderNames& names) {
  std::vector<std::string_view> found;
  for (std::string_view file : names.files) {
    if (file.ends_with(".cubin") || (consume(file, "__grp__") && file.ends_with(".json"))) {
      found.push_back(file.substr(0, file.rfind('.')));
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::string_view ir_extension_of(std::string_view name, const FolderNames& names) {
  for (const std::string_view extension : {".ttir", ".ttgir"}) { // Gluon has only the second.
    if (names.has(name, extension)) {
      return extension;
    }
  }
  return "";
}

bool has_only_one_compile(const FolderNames& names) {
  const auto ir =
      std::ranges::find_if(names.files, [](const std::string& file) { return file.ends_with(".ttir"); });
  if (ir == names.files.end() || !names.folders.empty()) {
    return false;
  }
  const std::string_view start = std::string_view(*ir).substr(0, ir->rfind('.') + 1);
  return std::ranges::all_of(names.files, [&](std::string_view file) {
    consume(file, "__grp__");
    return file.starts_with(start);
  });
}

} // namespace

CacheFolder list_cache_folder(const std::string& path) {
  const FolderNames names = names_in_folder(path);
  CacheFolder folder;
  for (const std::string_view name : compiled_names(names)) {
    TritonFiles files{.folder = path,
                      .name = std::string(name),
                      .ir_extension = ir_extension_of(name, names),
                      .has_cubin = names.has(name, ".cubin"),
                      .has_metadata = names.has(name, ".json")};
    if (!files.ir_extension.empty() || names.has("__grp__" + files.name, ".json") ||
        (files.has_metadata && is_triton_metadata(files.path(".json")))) {
      folder.compiles.push_back(std::move(files));
    }
  }
  folder.has_files = !names.files.empty();
  folder.is_alone = has_only_one_compile(names);
  for (std::size_t i = 0; i < folder.compiles.size() && !folder.is_alone; ++i) {
    folder.own_files.push_back(folder.compiles[i].path(".cubin"));
    folder.own_files.push_back(folder.compiles[i].path(".ptx"));
  }
  for (const std::string& file : names.files) {
    if (file.ends_with(k_autotune_suffix)) {
      folder.autotune_records.push_back(sprint("{}/{}", path, file));
    } else if (file.ends_with(k_best_config_suffix)) {
      folder.best_configs.push_back(sprint("{}/{}", path, file));
    }
  }
  for (const std::string& name : names.folders) {
    folder.subfolders.push_back(sprint("{}/{}", path, name));
  }
  return folder;
}

bool is_triton_cache(const std::string& path) {
  constexpr std::size_t k_shortest_hash = 32;
  std::error_code ignored;
  return std::ranges::any_of(fs::directory_iterator(path, ignored), [&](const fs::directory_entry& item) {
    return item.path().filename().native().size() >= k_shortest_hash && !item.is_symlink(ignored) &&
           !list_cache_folder(item.path()).compiles.empty();
  });
}

bool holds_triton_entry(const std::string& path) {
  const CacheFolder folder = list_cache_folder(path);
  return !folder.compiles.empty() || std::ranges::any_of(folder.subfolders, holds_triton_entry);
}

} // namespace kb
