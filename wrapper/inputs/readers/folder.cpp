#include "inputs/loose_files.hpp"
#include "inputs/reader.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

constexpr const char* k_folder_of_code = "a folder of cubins, fatbins, libraries or PTX";

bool is_plain_folder_input(const Input& input) {
  return input.is_folder && !is_build_directory(input.name);
}

bool read_plain_folder_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  const bool found_code = read_loose_files(input.name, options, inputs);
  if (!found_code && options.arch != 0) {
    // The next reader would take cubins for other architectures to be objects with no record.
    inputs.add({{.unmeasured = {
                     {absolute_path(input.name).native(), "",
                      sprint("no kernels here for sm_{}; looked for {}", options.arch, k_folder_of_code)}}}});
    return true;
  }
  return found_code;
}

} // namespace

extern const InputReader k_folder_reader{k_folder_of_code, is_plain_folder_input, read_plain_folder_input};

} // namespace kb
