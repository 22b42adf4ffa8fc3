#include "inputs/reader.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

bool is_ptx_input(const Input& input) {
  return input.content == Content::ptx;
}

bool read_ptx_input(Input& input, const InputOptions& options, RawInputs& inputs) {
  require_utf8(input.head, input.label);
  input.looked_for = "`.entry` directives in its PTX";
  const std::size_t earlier = inputs.records.size();
  if (!read_found_files({input.as_file()}, options, inputs)) {
    return false;
  }
  // Whoever names PTX wants its figures, and a warning that there are none would be no answer.
  const std::span added = std::span(inputs.records).subspan(earlier);
  const auto has_only_gaps = [](const Record& record) {
    return record.measurements.kernels.empty() && !record.measurements.unmeasured.empty();
  };
  if (std::ranges::all_of(added, has_only_gaps)) {
    throw Error("{}: {}", input.label, added[0].measurements.unmeasured[0].reason);
  }
  return true;
}

} // namespace

extern const InputReader k_ptx_reader{"PTX", is_ptx_input, read_ptx_input};

} // namespace kb
