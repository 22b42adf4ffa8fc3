#include "explain/selected_kernel.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace kb {

namespace {

auto urgency(const KernelBuild& build) {
  const Kernel& kernel = *build.kernel;
  return std::tuple(std::max(build.assessment->status, Assessment::Status::ok), !kernel.debug,
                    spill_total(kernel), !kernel.advisories.empty(),
                    metric(MetricId::stack).read(kernel, {}).value, kernel.registers);
}

std::vector<Advisory> advisories_for(const Kernel& kernel, const Measurements& measurements) {
  std::vector<Advisory> advisories = kernel.advisories;
  for (const FileAdvisory& remark : measurements.advisories) {
    if (remark.source == kernel.source && remark.arch == kernel.arch) {
      advisories.push_back(remark.advisory);
    }
  }
  return advisories;
}

/// Of the commands that compiled the kernel's source, the one that gave it its worst figures.
const SourceCommand* command_for(const Kernel& kernel, const std::vector<const SourceCommand*>& commands) {
  const auto figures_under = [&](const SourceCommand* command) {
    const auto made = std::ranges::find_if(command->kernels, [&](const Kernel& each) {
      return each.symbol == kernel.symbol && each.arch == kernel.arch && each.toolkit == kernel.toolkit &&
             each.debug == kernel.debug;
    });
    return made == command->kernels.end()
               ? std::nullopt
               : std::optional(std::tuple(spill_total(*made), made->registers, made->stack_frame));
  };
  return commands.empty() ? nullptr : *std::ranges::max_element(commands, {}, figures_under);
}

void name_selected(std::vector<SelectedKernel>& kernels, const Labels& labels) {
  std::map<std::string_view, int> sources;
  for (const SelectedKernel& selected : kernels) {
    ++sources[selected.focus().kernel->name];
  }
  for (SelectedKernel& selected : kernels) {
    const std::string& name = selected.focus().kernel->name;
    selected.has_namesake = sources[name] > 1;
    selected.label = labels.of(name);
    selected.pattern = labels.for_command(name);
  }
}

} // namespace

std::int64_t spill_total(const Kernel& kernel) {
  return static_cast<std::int64_t>(metric(MetricId::spill_bytes).read(kernel, {}).value.value_or(0));
}

const KernelBuild* find_counterpart(const SelectedKernel& selected,
                                    const std::vector<SelectedKernel>& kernels,
                                    const std::vector<SelectedKernel>& earlier) {
  const Kernel& kernel = *selected.focus().kernel;
  const std::string name = identity(kernel.name);
  const auto likeness = [&](const KernelBuild* build) {
    const Kernel& other = *build->kernel;
    return std::tuple(identity(other.name) == name, other.source == kernel.source, other.arch == kernel.arch,
                      other.variant == kernel.variant, other.toolkit == kernel.toolkit);
  };
  const bool are_alone = kernels.size() == 1 && earlier.size() == 1;
  std::vector<const KernelBuild*> builds;
  for (const SelectedKernel& other : earlier) {
    if (are_alone || without_parameters(identity(other.focus().kernel->name)) == without_parameters(name)) {
      for (const KernelBuild& build : other.builds) {
        builds.push_back(&build);
      }
    }
  }
  return builds.empty() ? nullptr : *std::ranges::max_element(builds, {}, likeness);
}

std::vector<SelectedKernel> group_by_kernel(const Inputs& inputs, const Verdict& verdict) {
  using Key = std::pair<std::string_view, std::string_view>;
  std::map<Key, std::vector<const SourceCommand*>> commands;
  for (const SourceCommand& command : inputs.commands) {
    commands[{command.source, command.variant}].push_back(&command);
  }
  std::vector<SelectedKernel> kernels;
  std::map<Key, std::size_t> places;
  for (std::size_t i = 0; i < inputs.measurements.kernels.size(); ++i) {
    const Kernel& kernel = inputs.measurements.kernels[i];
    const std::size_t place = places.emplace(Key(kernel.source, kernel.name), kernels.size()).first->second;
    SelectedKernel& selected = place < kernels.size() ? kernels[place] : kernels.emplace_back();

    selected.builds.push_back({&kernel, &verdict.assessments[i],
                               command_for(kernel, commands[{kernel.source, kernel.variant}]),
                               advisories_for(kernel, inputs.measurements)});
    if (urgency(selected.builds.back()) > urgency(selected.focus())) {
      selected.worst = selected.builds.size() - 1;
    }
  }
  for (const Finding& finding : verdict.findings) {
    if (finding.kernel != nullptr) {
      kernels[places.at({finding.kernel->source, finding.kernel->name})].findings.push_back(&finding);
    }
  }
  name_selected(kernels, verdict.labels);
  std::ranges::stable_sort(kernels, std::greater(),
                           [](const SelectedKernel& selected) { return urgency(selected.focus()); });
  return kernels;
}

} // namespace kb
