#include "inputs/triton/groups.hpp"

#include "model/name.hpp"
#include "sys/parallel.hpp"
#include "sys/text.hpp"

#include <map>

namespace kb {

namespace {

struct GroupMember {
  Kernel* kernel = nullptr;
  const Record* record = nullptr;
};

/// What sets members apart whatever they were built for. Symbols differ only in torch.compile's count.
using TritonShape = std::tuple<std::size_t, std::string_view, std::vector<std::int64_t>>;
using TritonBuild = std::tuple<std::string_view, std::string_view, std::string_view>;
using TritonFigures = std::tuple<Figure, Figure, Figure, Figure>;
/// Each list is one specialisation. The number counts those of one record that have equal figures.
using Specialisations = std::map<std::pair<TritonFigures, int>, std::vector<Kernel*>>;
using TritonGroup = std::map<TritonShape, std::map<TritonBuild, Specialisations>>;

TritonGroup sorted_group(const std::vector<GroupMember>& members) {
  TritonGroup group;
  std::map<std::tuple<const Record*, const Specialisations*, TritonFigures>, int> copies;
  for (const auto& [kernel, record] : members) {
    const TritonShape shape{kernel->symbol.size(), kernel->symbol, kernel->triton->tiles};
    const TritonFigures figures{kernel->shared_memory, kernel->code_size, kernel->registers,
                                kernel->stack_frame};
    Specialisations& alike = group[shape][{kernel->arch, kernel->toolkit, kernel->variant}];
    alike[{figures, copies[{record, &alike, figures}]++}].push_back(kernel);
  }
  return group;
}

void number_group(const std::string& name, const std::vector<GroupMember>& members) {
  std::vector<std::pair<Kernel*, std::size_t>> numbers;
  std::size_t highest = 0;
  for (const auto& [shape, builds] : sorted_group(members)) {
    const std::size_t taken = highest;
    for (const auto& [build, specialisations] : builds) {
      std::size_t number = taken;
      for (const auto& [figures, kernels] : specialisations) {
        highest = std::max(highest, ++number);
        for (Kernel* kernel : kernels) {
          numbers.emplace_back(kernel, number);
        }
      }
    }
  }
  for (const auto& [kernel, number] : numbers) {
    kernel->name = highest == 1 ? name : with_member_number(name, static_cast<std::int64_t>(number));
  }
}

} // namespace

void number_triton_groups(std::vector<Record>& records) {
  std::map<std::pair<std::string, std::string_view>, std::vector<GroupMember>> groups;
  for (Record& record : records) {
    for (Kernel& kernel : record.measurements.kernels) {
      if (kernel.triton) {
        groups[{without_lambda_numbers(kernel.name), kernel.source}].push_back({&kernel, &record});
      }
    }
  }
  std::vector<const decltype(groups)::value_type*> several;
  for (const auto& group : groups) {
    if (group.second.size() > 1) {
      several.push_back(&group);
    }
  }
  parallel_for_small(several.size(),
                     [&](std::size_t i) { number_group(several[i]->first.first, several[i]->second); });
}

} // namespace kb
