#include "inputs/build_files.hpp"
#include "inputs/loose_files.hpp"
#include "inputs/reader.hpp"
#include "inputs/triton/cache.hpp"
#include "inputs/triton/cache_folder.hpp"

namespace kb {

namespace {

bool is_triton_input(const Input& input) {
  if (!input.is_folder) {
    return input.name.ends_with(".cubin") &&
           is_triton_metadata(fs::path(input.name).replace_extension(".json"));
  }
  // The first test is quick, and spares a cache the search for a build's records.
  return is_triton_cache(input.name) || (!is_build_directory(input.name) && holds_triton_entry(input.name));
}

bool read_triton_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  const fs::path path = absolute_path(input.name);
  if (!input.is_folder) {
    inputs.add({read_triton_cubin(path)});
    return true;
  }
  TritonCache cache = read_triton_cache(path, options.progress);
  inputs.add({std::move(cache.measurements)});
  if (!cache.taken.contains(path)) {
    read_loose_files(path, options, inputs,
                     [&](const fs::path& other) { return cache.taken.contains(other.native()); });
  }
  return true;
}

} // namespace

extern const InputReader k_triton_reader{"the cache folder of Triton or torch.compile", is_triton_input,
                                         read_triton_input};

} // namespace kb
