#include "inputs/build_directory.hpp"
#include "inputs/build_files.hpp"
#include "inputs/reader.hpp"

namespace kb {

namespace {

bool is_folder_input(const Input& input) {
  return input.is_folder;
}

void add_build(const fs::path& top, FoundCode found, const InputOptions& options, RawInputs& inputs) {
  for (const fs::path& profile : std::exchange(found.profiles, {})) {
    found.aside.left_out.push_back({profile, "a profile, which counts only if it is named"});
  }
  BuildContents contents = read_build_directory(top, std::move(found), options);
  for (Record& record : contents.records) {
    record.budget = contents.budget.empty() ? record.budget : contents.budget;
    inputs.add(std::move(record));
  }
  read_loose_code(contents.loose, options, inputs);
  inputs.add({.measurements = std::move(contents.aside), .budget = contents.budget});
  if (!contents.budget.empty()) {
    inputs.build = top;
  }
}

bool read_folder_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  const fs::path top = absolute_path(input.name);
  FolderListing listing = list_folder(top);
  if (is_build_directory(listing)) {
    const Packages packages = options.with_libraries ? Packages::lenient : Packages::shut;
    add_build(top, search_folder(std::move(listing), packages, options.progress), options, inputs);
    return true;
  }
  FoundCode found = search_folder(std::move(listing), Packages::strict, options.progress);
  if (read_loose_code(found, options, inputs)) {
    return true;
  }
  if (options.arch != 0) {
    found.aside.unmeasured.push_back(
        {top, "",
         sprint("no kernels here for sm_{}; looked for a folder of cubins, fatbins, libraries or PTX",
                options.arch)});
  } else if (found.aside.left_out.empty() && !is_file(top / "kernel-budget.toml")) {
    return false; // With a budget, it is a project that has not been built yet.
  }
  inputs.add({std::move(found.aside)});
  return true;
}

} // namespace

extern const InputReader k_folder_reader{
    "a build directory, or a folder of cubins, fatbins, libraries or PTX", is_folder_input,
    read_folder_input};

} // namespace kb
