#include "inputs/build_files.hpp"
#include "inputs/reader.hpp"
#include "store/signatures.hpp"

namespace kb {

namespace {

bool is_json_input(const Input& input) {
  return looks_like_json(input.head) || input.name.ends_with(".json");
}

bool read_json_input(Input& input, const InputOptions&, RawInputs& inputs) {
  Record record = parse_record(input.take_contents(), input.label);
  if (is_record_name(input.name) && is_file(input.name)) {
    follow_project(record, output_of_record(absolute_path(input.name)));
  }
  inputs.add(std::move(record));
  return true;
}

} // namespace

extern const InputReader k_json_reader{"a record or JSON report", is_json_input, read_json_input};

} // namespace kb
