#include "compiler/measure.hpp"
#include "inputs/reader.hpp"

namespace kb {

namespace {

bool is_binary_input(const Input& input) {
  return looks_like_binary(input.head);
}

bool read_binary_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  const ReadOptions how{options.arch, options.progress};
  if (input.is_piped() || !is_file(input.name)) {
    inputs.add({measure_images(parse_binary(input.take_contents(), input.label, how), "")});
  } else {
    inputs.add({measure_images(read_binary(input.name, how), absolute_path(input.name).native())});
  }
  return true;
}

} // namespace

extern const InputReader k_binary_reader{"a binary", is_binary_input, read_binary_input};

} // namespace kb
