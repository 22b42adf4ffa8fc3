#include "inputs/build_directory.hpp"
#include "inputs/reader.hpp"

#include <algorithm>

namespace kb {

namespace {

bool is_build_input(const Input& input) {
  return input.is_folder;
}

/// A build that has made nothing yet still has the files of its build system.
bool has_build_files(const fs::path& folder) {
  const auto names = {"CMakeCache.txt", "build.ninja",           "Makefile",          "makefile",
                      "GNUmakefile",    "compile_commands.json", "kernel-budget.toml"};
  return std::ranges::any_of(names, [&](const char* name) { return is_file(folder / name); });
}

bool read_build_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  BuildContents contents = read_build_directory(input.name, options);
  if (contents.records.empty() && contents.gaps.empty() && contents.left_out.empty() &&
      !has_build_files(input.name)) {
    return false;
  }
  for (Record& record : contents.records) {
    record.budget = contents.budget.empty() ? record.budget : contents.budget;
    inputs.add(std::move(record));
  }
  inputs.add(
      {.measurements = {.unmeasured = std::move(contents.gaps), .left_out = std::move(contents.left_out)},
       .budget = contents.budget});
  if (!contents.budget.empty()) {
    inputs.build = absolute_path(input.name);
  }
  return true;
}

} // namespace

extern const InputReader k_build_reader{"a build directory", is_build_input, read_build_input};

} // namespace kb
