#include "inputs/triton/entry.hpp"

#include "compiler/measure.hpp"
#include "inputs/triton/inductor.hpp"
#include "inputs/triton/ir.hpp"
#include "inputs/triton/names.hpp"
#include "model/toolkit.hpp"
#include "store/triton_json.hpp"
#include "sys/error.hpp"

#include <fcntl.h>

namespace kb {

namespace {

constexpr std::size_t k_max_triton_metadata = k_mib;

/// What NAME.json says.
struct TritonMetadata {
  TritonFacts facts;
  std::string hash;
  std::string version;
  Figure max_registers;
};

/// A cache has thousands of small files, and read_file() would take each one's path apart first.
std::string read_cache_file(const std::string& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.get() < 0) {
    throw Error("{}: cannot open it: {}", path, std::generic_category().message(errno));
  }
  std::string bytes;
  read_rest(file.get(), bytes, limit, path);
  return bytes;
}

TritonMetadata read_triton_metadata(const std::string& path) {
  const JsonDocument document(read_cache_file(path, k_max_triton_metadata), path);
  const JsonValue root = document.root();
  try {
    return {.facts = read_triton_launch(root),
            .hash = std::string(root["hash"].text()),
            .version = std::string(root["triton_version"].text()),
            .max_registers = root["maxnreg"].count(k_max_figure)};
  } catch (const Error& error) {
    throw Error("{}: {}; remove this entry of Triton's cache, and compile it again", path, error.what());
  }
}

Kernel read_only_kernel(const std::string& path) {
  std::vector<Kernel> kernels =
      measure_images(parse_binary(read_cache_file(path, k_max_triton_file), path, {}), path).kernels;
  std::erase_if(kernels, [](const Kernel& kernel) { return kernel.is_function; });
  if (kernels.size() != 1) {
    throw Error("{}: it has {}, and Triton makes one; remove this entry of its cache, and compile it again",
                path, count_of(std::ssize(kernels), "kernel"));
  }
  kernels[0].code_file = path;
  return std::move(kernels[0]);
}

TritonIr read_ir_of(const TritonFiles& files) {
  if (files.ir_extension.empty()) {
    return {};
  }
  return parse_triton_ir(read_cache_file(files.path(files.ir_extension), k_max_triton_file));
}

/// The JSON file counts the warps that specialisation adds, at least four. Only the second IR has the option.
std::int64_t asked_warps_of(const TritonFiles& files, std::int64_t all_warps) {
  const std::string ir = files.path(".ttgir");
  const bool may_differ = all_warps > 4 && is_file(ir);
  return may_differ ? parse_triton_warps(MappedFile(ir, k_max_triton_file).bytes()).value_or(all_warps)
                    : all_warps;
}

} // namespace

std::string TritonFiles::path(std::string_view extension) const {
  return sprint("{}/{}{}", folder, name, extension);
}

bool is_triton_metadata(const std::string& path) {
  const std::optional<FileState> state = is_file(path) ? file_state(path.c_str()) : std::nullopt;
  if (!state || static_cast<std::size_t>(state->size) > k_max_triton_metadata) {
    return false;
  }
  const std::string text = read_cache_file(path, k_max_triton_metadata);
  return contains(text, R"("num_warps")") && contains(text, R"("shared")");
}

std::string python_text_of(const Kernel& kernel) {
  try {
    return kernel.location && is_file(kernel.location->file)
               ? read_file(kernel.location->file, k_max_triton_file)
               : "";
  } catch (const Error&) {
    return "";
  }
}

TritonEntry read_triton_entry(TritonFiles files) {
  if (!files.has_cubin) {
    return {.files = std::move(files),
            .problem = "this entry of Triton's cache has no cubin; only code for NVIDIA's GPUs can be read"};
  }
  if (!files.has_metadata) {
    return {.files = std::move(files),
            .problem =
                "Triton's JSON file is not beside its cubin, so its shared memory is unknown; give the "
                "folder that TRITON_CACHE_DIR names"};
  }
  TritonMetadata metadata = read_triton_metadata(files.path(".json"));
  Kernel kernel = read_only_kernel(files.path(".cubin"));
  TritonIr ir = read_ir_of(files);
  metadata.facts.tiles = std::move(ir.tiles);
  metadata.facts.lost_autotuning = is_inductor_trial(kernel, ir);
  kernel.triton = std::move(metadata.facts);
  kernel.shared_memory = kernel.shared_memory.value_or(0) + kernel.triton->shared;
  kernel.toolkit = toolkit_with_triton(kernel.toolkit, metadata.version);
  kernel.source = triton_source(kernel);
  kernel.name = triton_name(kernel, metadata.max_registers, ir.parameters);
  const std::int64_t asked_warps = asked_warps_of(files, kernel.triton->num_warps);
  return {.files = std::move(files),
          .hash = std::move(metadata.hash),
          .kernel = std::move(kernel),
          .max_registers = metadata.max_registers,
          .asked_warps = asked_warps,
          .version = std::move(metadata.version)};
}

} // namespace kb
