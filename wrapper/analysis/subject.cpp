#include "analysis/subject.hpp"

#include <algorithm>
#include <map>
#include <set>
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

/// The short name where that is enough; else the name with its parameters.
void choose_patterns(std::vector<Subject>& subjects) {
  std::map<std::string, std::set<std::string_view>> names;
  std::map<std::string_view, int> sources;
  for (Subject& subject : subjects) {
    subject.pattern = pattern_for(subject.focus().kernel->name);
    names[subject.pattern].insert(subject.focus().kernel->name);
    ++sources[subject.focus().kernel->name];
  }
  for (Subject& subject : subjects) {
    const Kernel& kernel = *subject.focus().kernel;
    subject.has_namesake = sources[kernel.name] > 1;
    if (names[subject.pattern].size() > 1) {
      subject.pattern = pattern_for(kernel.name, true);
    }
  }
}

} // namespace

std::int64_t spill_total(const Kernel& kernel) {
  return static_cast<std::int64_t>(metric(MetricId::spill_bytes).read(kernel, {}).value.value_or(0));
}

std::vector<Subject> find_subjects(const Inputs& inputs, const Verdict& verdict) {
  using Key = std::pair<std::string_view, std::string_view>;
  std::map<Key, std::vector<const SourceCommand*>> commands;
  for (const SourceCommand& command : inputs.commands) {
    commands[{command.source, command.variant}].push_back(&command);
  }
  std::vector<Subject> subjects;
  std::map<Key, std::size_t> places;
  for (std::size_t i = 0; i < inputs.measurements.kernels.size(); ++i) {
    const Kernel& kernel = inputs.measurements.kernels[i];
    const std::size_t place = places.emplace(Key(kernel.source, kernel.name), subjects.size()).first->second;
    Subject& subject = place < subjects.size() ? subjects[place] : subjects.emplace_back();

    subject.builds.push_back({&kernel, &verdict.assessments[i],
                              command_for(kernel, commands[{kernel.source, kernel.variant}]),
                              advisories_for(kernel, inputs.measurements)});
    if (urgency(subject.builds.back()) > urgency(subject.focus())) {
      subject.worst = subject.builds.size() - 1;
    }
  }
  for (const Finding& finding : verdict.findings) {
    if (finding.kernel != nullptr) {
      subjects[places.at({finding.kernel->source, finding.kernel->name})].findings.push_back(&finding);
    }
  }
  choose_patterns(subjects);
  std::ranges::stable_sort(subjects, std::greater(),
                           [](const Subject& subject) { return urgency(subject.focus()); });
  return subjects;
}

} // namespace kb
