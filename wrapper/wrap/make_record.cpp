#include "wrap/make_record.hpp"

#include "inputs/decoding.hpp"
#include "model/measurements.hpp"
#include "model/settle.hpp"
#include "wrap/link_inputs.hpp"

#include <algorithm>

namespace kb {

Record make_record(Measurements measurements, const Output& output, const Invocation& invocation,
                   const WrapSettings& settings, const Roots& roots) {
  Launch bare = invocation.launch;
  bare.launchers.clear();
  if (const auto programs = find_programs(bare.compiler); !programs.empty()) {
    bare.compiler = absolute_path(programs.front());
  }
  Record record{.measurements = std::move(measurements),
                .roots = roots,
                .budget = settings.budget,
                .variant = settings.variant,
                .output = output.path,
                .output_hash = file_hash(output.path),
                .sources = output.sources,
                .command = {bare.argv(), invocation.directory, invocation.extra},
                .is_link = invocation.device_links};
  std::ranges::copy_if(output.sources, std::back_inserter(record.measurements.sources),
                       [](const fs::path& source) { return !source.empty(); });
  rebase_line_tables(record.measurements, record);
  for (Kernel& kernel : record.measurements.kernels) {
    kernel.variant = settings.variant;
  }
  if (record.is_link) {
    complete_link(record, find_link_inputs(invocation, settings.module));
  } else {
    settle(record.measurements);
  }
  normalise(record.measurements);
  return record;
}

} // namespace kb
