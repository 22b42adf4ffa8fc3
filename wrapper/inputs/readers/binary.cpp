#include "compiler/measure.hpp"
#include "hazards/code_facts.hpp"
#include "inputs/ptx_estimates.hpp"
#include "inputs/reader.hpp"

namespace kb {

namespace {

bool is_binary_input(const Input& input) {
  return input.content == Content::host_object || input.content == Content::host_library ||
         input.content == Content::device_binary;
}

/// The record knows what the compiler said too, so with it the verdict is the wrapper's. That of a link
/// leaves out the code that needed no link.
void prefer_own_record(Record& found) {
  if (auto record = current_record(found.binary); record && !record->is_link) {
    follow_project(*record, found.binary);
    found = {.measurements = record->measurements,
             .roots = record->roots,
             .budget = record->budget,
             .variant = record->variant,
             .binary = found.binary};
  }
}

bool read_binary_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  input.looked_for = "fatbins and cubins in its CUDA sections and among its data";
  const bool is_stream = input.is_piped() || !is_file(input.name);
  const fs::path path = is_stream ? fs::path() : absolute_path(input.name);
  ReadOptions how = read_options_for(options, path);
  how.progress = options.progress;
  if (is_stream) {
    // These bytes cannot be read again later, when it is known whether anything needs their code.
    how.wants_code = [](const Kernel& kernel) { return !kernel.is_function; };
    how.on_code = [](Kernel& kernel, const sass::Code& code) { kernel.code = facts_of(kernel, code); };
  }
  std::vector<DeviceImage> images =
      is_stream ? parse_binary(input.take_contents(), input.label, how) : read_binary(input.name, how);
  const std::vector<PtxModule> ptx = take_ptx_modules(images, input.label, path.native());
  Record found{.measurements = measure_images(std::move(images), path.native()), .binary = path};
  advise_on_ptx(found.measurements.unmeasured);
  if (options.with_records && !is_stream && ptx.empty()) {
    prefer_own_record(found);
  }
  inputs.add(std::move(found));
  for (std::vector<Record>& estimates : estimate_ptx(ptx, options)) {
    for (Record& record : estimates) {
      inputs.add(std::move(record));
    }
  }
  return true;
}

} // namespace

extern const InputReader k_binary_reader{"a binary", is_binary_input, read_binary_input};

} // namespace kb
