#include "store/inputs.hpp"

#include "compiler/build_log.hpp"
#include "compiler/measure.hpp"
#include "model/measurements.hpp"
#include "model/settle.hpp"
#include "store/baseline.hpp"
#include "store/build_directory.hpp"
#include "store/measurements_json.hpp"
#include "sys/error.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

namespace kb {

namespace {

constexpr std::size_t k_chunk = std::size_t{1} << 18;

bool looks_like_json(std::string_view head) {
  head = trim(without_bom(head));
  return consume(head, "{") &&
         (trim(head).empty() || trim(head).starts_with('"') || trim(head).starts_with('}'));
}

Record read_stream(const std::string& name, const InputOptions& options) {
  const bool piped = name == "-";
  const std::string label = piped ? "standard input" : name;
  const Descriptor file = piped ? Descriptor(dup(STDIN_FILENO)) : open_for_reading(name);
  std::string bytes;
  while (bytes.size() < 64 && read_some(file.get(), bytes, 4096, label)) {
  }
  if (looks_like_binary(bytes)) {
    const ReadOptions how{options.arch, options.progress};
    if (!piped && is_file(name)) {
      return {measure_images(read_binary(name, how), absolute_path(name).native())};
    }
    read_rest(file.get(), bytes, k_max_json_bytes, label);
    return {measure_images(parse_binary(bytes, label, how), "")};
  }
  if (looks_like_json(bytes) || name.ends_with(".json")) {
    read_rest(file.get(), bytes, k_max_json_bytes, label);
    return parse_record(std::move(bytes), label);
  }
  if (looks_like_baseline(bytes)) {
    throw Error("{}: this is a baseline, which only `diff` takes as an input; the budget names the one to "
                "check against",
                label);
  }
  if (bytes.starts_with("\x1F\x8B") || bytes.starts_with("PK\x03\x04")) {
    throw Error("{}: this is compressed; unpack it first, or pipe it in as `-`", label);
  }
  LogReader log(label);
  const auto size = static_cast<std::size_t>(file_state(name.c_str()).value_or(FileState{}).size);
  std::size_t done = 0;
  do {
    log.feed(bytes);
    done += bytes.size();
    if (options.progress && done <= size) {
      options.progress(done, size);
    }
    bytes.clear();
  } while (read_some(file.get(), bytes, k_chunk, label));
  return {log.finish()};
}

/// What a link took in is the link's to report: the rest of it was dropped.
void discard_linked(std::vector<Record>& records) {
  std::set<std::string> linked;
  for (const Record& record : records) {
    for (const LinkInput& input : record.link_inputs) {
      linked.insert(input.hash);
    }
  }
  for (Record& record : records) {
    if (linked.contains(record.output_hash)) {
      std::erase_if(record.measurements.kernels, [](const Kernel& kernel) { return kernel.provisional; });
      std::erase_if(record.measurements.unmeasured,
                    [](const Unmeasured& gap) { return gap.kind == Gap::awaiting_link; });
    }
  }
}

/// A shard's report lists what it did not build, which another shard may have.
void cancel_built_gaps(std::vector<Record>& records) {
  std::vector<Measurements*> reports;
  for (Record& record : records) {
    if (record.output.empty()) {
      reports.push_back(&record.measurements);
    }
  }
  std::vector<std::set<std::string>> unbuilt(reports.size());
  std::multimap<fs::path, std::pair<std::size_t, std::string_view>> compiled; // By file name.
  for (std::size_t r = 0; r < reports.size(); ++r) {
    for (const Unmeasured& gap : reports[r]->unmeasured) {
      unbuilt[r].insert(gap.source);
    }
    for (const std::string& source : reports[r]->sources) {
      compiled.emplace(fs::path(source).filename(), std::pair(r, std::string_view(source)));
    }
  }
  for (Measurements* report : reports) {
    std::erase_if(report->unmeasured, [&](const Unmeasured& gap) {
      const auto [first, last] = compiled.equal_range(fs::path(gap.source).stem());
      return gap.kind == Gap::not_built && std::any_of(first, last, [&](const auto& entry) {
               return !unbuilt[entry.second.first].contains(gap.source) &&
                      is_object_of(gap.source, entry.second.second);
             });
    });
  }
}

std::vector<SourceCommand> commands_of(const std::vector<Record>& records, const Roots& roots) {
  std::map<std::pair<std::string_view, std::string_view>, int> compiles;
  for (const Record& record : records) {
    for (const fs::path& source : record.sources) {
      ++compiles[{source.native(), record.variant}];
    }
  }
  std::vector<SourceCommand> commands;
  for (const Record& record : records) {
    for (const fs::path& source : record.sources) {
      commands.push_back({rebase(record.roots.portable(source), record.roots, roots), record.variant, source,
                          record.command, record.output,
                          compiles[{source.native(), record.variant}] > 1 ? record.measurements.kernels
                                                                          : std::vector<Kernel>()});
    }
  }
  return commands;
}

} // namespace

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
    if (name == "-" || !is_folder(name)) {
      inputs.records.push_back(read_stream(name, options));
      if (Record& last = inputs.records.back();
          names.size() > 1 && last.output.empty() && last.measurements == Measurements{}) {
        last.measurements.unmeasured.push_back({absolute_path(name), "", "this input has no figures at all"});
      }
      inputs.only_records = inputs.only_records && !inputs.records.back().output.empty();
      continue;
    }
    inputs.only_records = false;
    BuildContents contents = read_build_directory(name, options.variant, options.progress);
    for (Record& record : contents.records) {
      record.budget = contents.budget.empty() ? record.budget : contents.budget;
      inputs.records.push_back(std::move(record));
    }
    inputs.records.push_back(
        {.measurements = {.unmeasured = std::move(contents.gaps)}, .budget = contents.budget});
    inputs.build = contents.budget.empty() ? inputs.build : absolute_path(name);
  }
  drop_stale_links(inputs.records, {});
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

Inputs combine(std::vector<Record> records, const Roots& roots) {
  Inputs inputs{.commands = commands_of(records, roots)};
  discard_linked(records);
  cancel_built_gaps(records);
  std::size_t count = 0;
  for (const Record& record : records) {
    count += record.measurements.kernels.size();
  }
  inputs.measurements.kernels.reserve(records.size() > 1 ? count : 0);
  for (Record& record : records) {
    rebase(record.measurements, record.roots, roots);
    append(inputs.measurements, std::move(record.measurements));
  }
  settle(inputs.measurements);
  normalise(inputs.measurements);
  return inputs;
}

} // namespace kb
