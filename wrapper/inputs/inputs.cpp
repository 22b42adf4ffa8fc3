#include "inputs/inputs.hpp"

#include "inputs/build_directory.hpp"
#include "inputs/namesakes.hpp"
#include "inputs/reader.hpp"
#include "inputs/triton/groups.hpp"
#include "store/signatures.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <set>

namespace kb {

// Each is in the file of its name under readers/.
extern const InputReader k_profile_reader, k_folder_reader, k_triton_reader, k_binary_reader, k_cupy_reader,
    k_package_reader, k_ptx_reader, k_json_reader, k_log_reader;

namespace {

/// The first that recognises an input reads it.
constexpr const InputReader* k_readers[] = {&k_profile_reader, &k_folder_reader, &k_triton_reader,
                                            &k_binary_reader,  &k_cupy_reader,   &k_package_reader,
                                            &k_ptx_reader,     &k_json_reader,   &k_log_reader};

void refuse_baseline(const Input& input) {
  if (looks_like_baseline(input.head)) {
    throw Error("{}: this is a baseline, which only `diff` takes as an input; the budget names the one to "
                "check against",
                input.label);
  }
}

/// The commonest comes first.
std::string known_kinds() {
  std::vector<std::string> kinds{std::string(k_folder_reader.description)};
  for (const InputReader* reader : k_readers) {
    if (reader != &k_folder_reader) {
      kinds.emplace_back(reader->description);
    }
  }
  return join(kinds, ", or ");
}

/// False if no reader took it.
bool offer_to_readers(Input& input, const InputOptions& options, RawInputs& inputs) {
  refuse_baseline(input);
  for (const InputReader* reader : k_readers) {
    if (reader->recognises(input)) {
      return reader->read(input, options, inputs);
    }
  }
  return false;
}

/// An input with nothing in it must not pass unseen, least of all beside others.
void read_named_input(const std::string& name, bool is_alone, const InputOptions& options,
                      RawInputs& inputs) {
  Input input = open_input(name);
  const bool is_taken = offer_to_readers(input, options, inputs);
  const auto is_empty = [](const Record& record) {
    return record.output.empty() && record.measurements == Measurements{};
  };
  if (is_taken && (input.is_folder || !is_empty(inputs.records.back()))) {
    return;
  }
  std::string hint = !input.looked_for.empty() ? "; looked for " + input.looked_for
                     : is_taken                ? ""
                                               : "; an input is " + known_kinds();
  if (options.arch != 0) {
    hint.insert(0, sprint(" for sm_{}", options.arch));
  }
  if (is_alone && !is_taken) {
    throw Error("{}: no kernels here{}", input.label, hint);
  }
  if (!is_alone || !input.looked_for.empty()) {
    const char* problem = is_alone ? "no kernels here" : "this input has no figures at all";
    inputs.add({{.unmeasured = {
                     {input.is_piped() ? input.label : absolute_path(name).native(), "", problem + hint}}}});
  }
}

} // namespace

void RawInputs::add(Record record) {
  only_records = only_records && !record.output.empty();
  records.push_back(std::move(record));
}

bool RawInputs::predates_budget() const {
  return std::ranges::any_of(records, [](const Record& record) {
    return !record.output.empty() && !record.is_link && record.budget.empty();
  });
}

void keep_variant(RawInputs& inputs, const std::string& variant) {
  std::set<std::string> others;
  bool found = false;
  for (Record& record : inputs.records) {
    std::erase_if(record.measurements.kernels, [&](const Kernel& kernel) {
      found = found || kernel.variant == variant;
      if (kernel.variant != variant) {
        others.insert(kernel.variant);
      }
      return kernel.variant != variant;
    });
  }
  if (!found && !others.empty()) {
    throw Error("the input has no kernels of the variant '{}'; it has {}", printable(variant),
                printable(join(std::vector(others.begin(), others.end()), ", ")));
  }
  std::erase_if(inputs.records,
                [&](const Record& record) { return !record.variant.empty() && record.variant != variant; });
}

RawInputs read_inputs(const std::vector<std::string>& names, const InputOptions& options) {
  RawInputs inputs;
  for (const std::string& name : names) {
    read_named_input(name, names.size() == 1, options, inputs);
  }
  number_namesakes(inputs);
  inputs.origins.clear();
  number_triton_groups(inputs.records);
  for (const Record& link : take_stale_links(inputs.records, {})) {
    inputs.records.push_back({{.left_out = {{link.output, k_stale_link_reason}}}});
  }
  for (Record& record : inputs.records) {
    if (inputs.first_source.empty() && !record.sources.empty()) {
      inputs.first_source = record.relocation.of(record.sources[0]);
    }
    if (!record.budget.empty() && std::ranges::count(inputs.budgets, record.budget) == 0) {
      inputs.budgets.push_back(record.budget);
    }
    inputs.build = inputs.build.empty() ? record.roots.build : inputs.build;
    for (Kernel& kernel : record.measurements.kernels) {
      kernel.variant = kernel.variant.empty() ? options.variant.value_or("") : kernel.variant;
    }
  }
  return inputs;
}

} // namespace kb
