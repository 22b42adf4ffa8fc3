#include "inputs/namesakes.hpp"

#include "model/metric.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace kb {

namespace {

struct Namesake {
  Kernel* kernel = nullptr;
  const RecordOrigin* origin = nullptr;
};

auto size_of(const Namesake& namesake) {
  const Kernel& kernel = *namesake.kernel;
  return std::tuple(metric(MetricId::spill_bytes).read(kernel, {}).value, kernel.registers,
                    kernel.stack_frame, kernel.shared_memory, kernel.barriers, kernel.code_size);
}

/// Within one file, equal figures are one kernel, which a header put into many objects. Two files with one
/// cache key are two builds of the same kernels, such as wheels for two Pythons.
void number_group(std::vector<Namesake>& group) {
  std::ranges::stable_sort(group, {}, size_of);
  std::map<std::string_view, std::set<decltype(size_of(group[0]))>> seen_in_file;
  std::map<std::pair<std::string_view, std::size_t>, std::size_t>
      numbers; // By cache key and place in the file.
  std::vector<std::size_t> chosen;
  for (const Namesake& namesake : group) {
    auto& seen = seen_in_file[namesake.origin->file];
    seen.insert(size_of(namesake));
    const std::size_t next = numbers.size() + 1;
    chosen.push_back(numbers.try_emplace({namesake.origin->cache_key, seen.size()}, next).first->second);
  }
  for (std::size_t i = 0; i < group.size() && numbers.size() > 1; ++i) {
    group[i].kernel->name = with_member_number(group[i].kernel->name, static_cast<std::int64_t>(chosen[i]));
  }
}

} // namespace

void number_namesakes(RawInputs& inputs) {
  std::unordered_map<std::string, std::vector<Namesake>> groups;
  for (const RecordOrigin& origin : inputs.origins) {
    for (Kernel& kernel : inputs.records[origin.record].measurements.kernels) {
      if (!kernel.is_function) {
        const std::string key =
            sprint("{}\n{}\n{}\n{}", identity(kernel.name), kernel.source, kernel.arch, kernel.toolkit);
        groups[key].push_back({&kernel, &origin});
      }
    }
  }
  for (auto& [key, group] : groups) {
    if (group.size() > 1) {
      number_group(group);
    }
  }
}

} // namespace kb
