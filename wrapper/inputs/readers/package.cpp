#include "inputs/code_search.hpp"
#include "inputs/reader.hpp"

namespace kb {

namespace {

bool is_package_input(const Input& input) {
  return input.content == Content::package;
}

bool read_package_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  input.looked_for =
      "libraries, programs, objects, cubins, fatbins, PTX and kernel caches among its members; "
      "pipe a compressed log or report in, unpacked, as `-`";
  FoundCode found = search_package(input.as_file(), options.progress);
  return read_loose_code(found, options, inputs);
}

} // namespace

extern const InputReader k_package_reader{"a wheel, zip or tar archive", is_package_input,
                                          read_package_input};

} // namespace kb
