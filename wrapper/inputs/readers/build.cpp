#include "inputs/build_directory.hpp"
#include "inputs/build_files.hpp"
#include "inputs/reader.hpp"

namespace kb {

namespace {

bool is_build_input(const Input& input) {
  return input.is_folder;
}

/// A build that has made nothing yet still has the files of its build system.
bool may_be_unbuilt(const fs::path& folder) {
  return has_build_files(folder) || is_file(folder / "kernel-budget.toml");
}

bool read_build_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  BuildContents contents = read_build_directory(input.name, options);
  if (contents.records.empty() && contents.gaps.empty() && contents.left_out.empty() &&
      !may_be_unbuilt(input.name)) {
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
