#include "inputs/inputs.hpp"
#include "model/measurements.hpp"
#include "model/settle.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kb {

namespace {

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

std::vector<SourceCommand> commands_of(const std::vector<Record>& records, const Roots& roots,
                                       const SourceTree& tree) {
  std::map<std::pair<std::string_view, std::string_view>, int> compiles;
  for (const Record& record : records) {
    for (const fs::path& source : record.sources) {
      ++compiles[{source.native(), record.variant}];
    }
  }
  std::vector<SourceCommand> commands;
  for (const Record& record : records) {
    for (const fs::path& source : record.sources) {
      commands.push_back(
          {rebase(record.roots.portable(record.relocation.of(source), tree), record.roots, roots, tree),
           record.variant, source, record.command, record.output,
           compiles[{source.native(), record.variant}] > 1 ? record.measurements.kernels
                                                           : std::vector<Kernel>()});
    }
  }
  return commands;
}

} // namespace

Inputs combine(std::vector<Record> records, const Roots& roots, const SourceTree& tree) {
  Inputs inputs{.commands = commands_of(records, roots, tree)};
  discard_linked(records);
  cancel_built_gaps(records);
  for (Record& record : records) {
    rebase(record.measurements, record.roots, roots, tree);
    append(inputs.measurements, std::move(record.measurements));
  }
  settle(inputs.measurements);
  normalise(inputs.measurements);
  return inputs;
}

} // namespace kb
