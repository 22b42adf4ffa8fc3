#include "inputs/reader.hpp"

namespace kb {

namespace {

/// The folder is one of cubins like any other.
bool is_cupy_input(const Input& input) {
  return input.content == Content::cupy_entry;
}

bool read_cupy_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  input.looked_for = "kernels in the cubin or PTX behind CuPy's hash";
  return read_found_files({input.as_file()}, options, inputs);
}

} // namespace

extern const InputReader k_cupy_reader{"CuPy's cache or a file of it", is_cupy_input, read_cupy_input};

} // namespace kb
