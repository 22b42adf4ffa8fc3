#include "inputs/loose_files.hpp"
#include "inputs/reader.hpp"

namespace kb {

namespace {

bool is_plain_folder_input(const Input& input) {
  return input.is_folder && !is_build_directory(input.name);
}

bool read_plain_folder_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  return read_loose_files(input.name, options, inputs);
}

} // namespace

extern const InputReader k_folder_reader{"a folder of cubins, fatbins, libraries or PTX",
                                         is_plain_folder_input, read_plain_folder_input};

} // namespace kb
