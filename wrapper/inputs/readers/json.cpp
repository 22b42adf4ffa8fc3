#include "inputs/reader.hpp"
#include "store/signatures.hpp"

namespace kb {

namespace {

bool is_json_input(const Input& input) {
  return looks_like_json(input.head) || input.name.ends_with(".json");
}

bool read_json_input(Input& input, const InputOptions&, RawInputs& inputs) {
  inputs.add(parse_record(input.take_contents(), input.label));
  return true;
}

} // namespace

extern const InputReader k_json_reader{"a record or JSON report", is_json_input, read_json_input};

} // namespace kb
