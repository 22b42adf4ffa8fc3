#include "inputs/loose_files.hpp"
#include "inputs/reader.hpp"
#include "inputs/unpack.hpp"

namespace kb {

namespace {

bool is_package_input(const Input& input) {
  return !input.is_folder && (looks_like_package(input.head) || is_named_as_package(input.name));
}

bool read_package_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  input.looked_for = "libraries, programs, objects, cubins, fatbins, PTX and kernel caches among its members";
  return read_package(input.as_file(), input.label, options, inputs);
}

} // namespace

extern const InputReader k_package_reader{"a wheel, zip or tar archive", is_package_input,
                                          read_package_input};

} // namespace kb
