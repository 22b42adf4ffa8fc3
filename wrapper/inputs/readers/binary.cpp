#include "compiler/code_facts.hpp"
#include "compiler/measure.hpp"
#include "inputs/reader.hpp"

namespace kb {

namespace {

bool is_binary_input(const Input& input) {
  return looks_like_binary(input.head);
}

bool read_binary_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  ReadOptions how{options.arch, options.progress};
  if (input.is_piped() || !is_file(input.name)) {
    // These bytes cannot be read again later, when it is known whether anything needs their code.
    how.wants_code = [](const Kernel& kernel) { return !kernel.is_function; };
    how.on_code = [](Kernel& kernel, const sass::Code& code) { kernel.code = facts_of(code); };
    inputs.add({measure_images(parse_binary(input.take_contents(), input.label, how), "")});
    return true;
  }
  const fs::path path = absolute_path(input.name);
  Record found{measure_images(read_binary(input.name, how), path.native())};
  // The record knows what the compiler said too, so with it the verdict is the wrapper's. That of a link
  // leaves out the code that needed no link.
  if (const auto record = options.with_records ? current_record(path) : std::nullopt;
      record && !record->is_link) {
    found = {.measurements = record->measurements,
             .roots = record->roots,
             .budget = record->budget,
             .variant = record->variant};
  }
  found.binary = path;
  inputs.add(std::move(found));
  return true;
}

} // namespace

extern const InputReader k_binary_reader{"a binary", is_binary_input, read_binary_input};

} // namespace kb
