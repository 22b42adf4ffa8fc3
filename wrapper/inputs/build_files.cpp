#include "inputs/build_files.hpp"

#include "inputs/known_code.hpp"
#include "store/record.hpp"

#include <algorithm>

namespace kb {

namespace {

bool has_build_files(const fs::path& folder) {
  const auto names = {"cmake_install.cmake", "build.ninja",          "Makefile", "makefile",
                      "GNUmakefile",         "compile_commands.json"};
  return std::ranges::any_of(names, [&](const char* name) { return is_file(folder / name); });
}

bool is_cuda_object(const fs::path& file) {
  const DeviceCode code = read_device_code({.path = file, .place = file});
  return !code.parts.empty() && !code.is_data();
}

bool has_sign_of_build(const ListedFolder& folder) {
  return std::ranges::any_of(folder.files, [&](const std::string& name) {
    const bool is_object = name.ends_with(".o") || name.ends_with(".obj");
    return is_record_name(name) || name == "CMakeCache.txt" ||
           (is_object && is_cuda_object(folder.path / name));
  });
}

bool has_records_elsewhere(const fs::path& folder) {
  const std::string elsewhere = environment("KERNEL_BUDGET_RECORDS");
  return !elsewhere.empty() &&
         std::ranges::any_of(find_records(absolute_path(elsewhere)), [&](const fs::path& record) {
           return is_inside(output_of_record(record), folder);
         });
}

} // namespace

bool is_record_name(std::string_view name) {
  return name.ends_with(k_record_suffix);
}

std::vector<fs::path> find_records(const fs::path& directory) {
  std::vector<fs::path> paths;
  walk_files(directory, may_hold_outputs, [&](const fs::path& file) {
    if (is_record_name(file.native())) {
      paths.push_back(file);
    }
  });
  std::ranges::sort(paths);
  return paths;
}

bool is_build_directory(const FolderListing& listing) {
  return has_build_files(listing.top) || has_records_elsewhere(listing.top) ||
         std::ranges::any_of(listing.folders, has_sign_of_build);
}

} // namespace kb
