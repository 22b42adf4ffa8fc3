#include "inputs/reader.hpp"
#include "inputs/triton/cache.hpp"
#include "inputs/triton/entry.hpp"

namespace kb {

namespace {

/// One cubin of the cache. Its folders are read like any other.
bool is_triton_input(const Input& input) {
  return input.name.ends_with(".cubin") &&
         is_triton_metadata(fs::path(input.name).replace_extension(".json"));
}

bool read_triton_input(Input& input, const InputOptions&, RawInputs& inputs) {
  inputs.add({read_triton_cubin(absolute_path(input.name))});
  return true;
}

} // namespace

extern const InputReader k_triton_reader{"the cache folder of Triton or torch.compile", is_triton_input,
                                         read_triton_input};

} // namespace kb
