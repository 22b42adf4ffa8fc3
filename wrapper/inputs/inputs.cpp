#include "inputs/inputs.hpp"

#include "inputs/build_directory.hpp"
#include "inputs/reader.hpp"
#include "inputs/triton/groups.hpp"
#include "store/signatures.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <set>

namespace kb {

// Each is in the file of its name under readers/.
extern const InputReader k_triton_reader, k_build_reader, k_binary_reader, k_json_reader, k_log_reader;

namespace {

/// The first that recognises an input reads it.
constexpr const InputReader* k_readers[] = {&k_triton_reader, &k_build_reader, &k_binary_reader,
                                            &k_json_reader, &k_log_reader};

/// Refuses the files that are often given by mistake, each in its own words.
void refuse_known_mistakes(const Input& input) {
  if (looks_like_baseline(input.head)) {
    throw Error("{}: this is a baseline, which only `diff` takes as an input; the budget names the one to "
                "check against",
                input.label);
  }
  if (input.head.starts_with("\x1F\x8B") || input.head.starts_with("PK\x03\x04")) {
    throw Error("{}: this is compressed; unpack it first, or pipe it in as `-`", input.label);
  }
}

std::string known_kinds() {
  std::vector<std::string> kinds;
  for (const InputReader* reader : k_readers) {
    kinds.emplace_back(reader->description);
  }
  return join(kinds, ", or ");
}

/// Beside others, an input with nothing in it must not pass unseen.
void read_one_of_several(const std::string& name, const InputOptions& options, RawInputs& inputs) {
  const bool known = read_input(name, options, inputs);
  const auto is_empty = [](const Record& record) {
    return record.output.empty() && record.measurements == Measurements{};
  };
  if (!known || (!is_folder(name) && is_empty(inputs.records.back()))) {
    const std::string hint = known ? "" : "; it should be " + known_kinds();
    inputs.add({{.unmeasured = {{absolute_path(name), "", "this input has no figures at all" + hint}}}});
  }
}

} // namespace

bool read_input(const std::string& name, const InputOptions& options, RawInputs& inputs) {
  Input input = open_input(name);
  refuse_known_mistakes(input);
  const auto* reader =
      std::ranges::find_if(k_readers, [&](const InputReader* each) { return each->recognises(input); });
  return reader != std::end(k_readers) && (*reader)->read(input, options, inputs);
}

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
    if (names.size() > 1) {
      read_one_of_several(name, options, inputs);
    } else if (!read_input(name, options, inputs)) {
      throw Error("{}: no kernels here; an input is {}", name, known_kinds());
    }
  }
  number_triton_groups(inputs.records);
  for (const Record& link : take_stale_links(inputs.records, {})) {
    inputs.records.push_back({{.left_out = {{link.output, k_stale_link_reason}}}});
  }
  for (Record& record : inputs.records) {
    if (inputs.first_source.empty() && !record.sources.empty()) {
      inputs.first_source = record.sources[0];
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
