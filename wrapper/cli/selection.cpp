#include "cli/selection.hpp"

#include "cli/settings.hpp"
#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

[[noreturn]] void refuse_pattern(const std::string& pattern, const Session& session, const Options& options) {
  const std::string where = options.arch ? sprint(" for {}", printable(*options.arch)) : "";
  std::vector<std::string_view> names;
  names.reserve(session.inputs.measurements.kernels.size());
  for (const Kernel& kernel : session.inputs.measurements.kernels) {
    names.push_back(std::string_view(kernel.name).substr(0, split_name(kernel.name).base_end));
  }
  if (names.empty()) {
    throw Error("there are no kernels{0} in the input; `kernel-budget report {1}` shows what it holds", where,
                session.context.inputs);
  }
  throw Error("no kernel{} matches '{}'; did you mean '{}'? `kernel-budget report {}` lists them all", where,
              printable(pattern), printable(nearest(pattern, names)), session.context.inputs);
}

RawInputs read_selected_inputs(const Options& options, const std::vector<std::string>& names) {
  named_budget(options); // A misspelt path should not cost a long read first.
  return read_named_inputs(options, names);
}

Session session_of_inputs(const Options& options, const std::vector<std::string>& names, RawInputs inputs) {
  const fs::path budget = budget_of(options, inputs);
  return make_session(options, names, std::move(inputs), budget);
}

} // namespace

Selection::Selection(const Options& options)
    : Selection(options, {options.operands.begin() + 1, options.operands.end()}) {}

Selection::Selection(const Options& options, const std::vector<std::string>& names)
    : Selection(options, names, read_selected_inputs(options, names)) {}

Selection::Selection(const Options& options, const std::vector<std::string>& names, RawInputs inputs)
    : m_code_files(names, inputs), m_session(session_of_inputs(options, names, std::move(inputs))) {
  const std::optional<Baseline>& baseline = m_session.baseline.get();
  const std::string& text = options.operands.front();
  m_session.narrow(std::nullopt, options);
  // All are judged, so that each kernel meets the baseline row that `check` would give it.
  JudgeOptions how = m_session.judge_options(options, baseline);
  how.completeness = Completeness::part_of_build;
  m_verdict = m_session.verdict(baseline, how);
  m_kernels = group_by_kernel(m_session.inputs, m_verdict);
  const Pattern pattern(m_verdict.labels.pattern(text));
  const auto source = m_session.source_named_in(text);
  std::erase_if(m_kernels, [&](const SelectedKernel& selected) {
    return std::ranges::none_of(selected.builds, [&](const KernelBuild& build) {
      return pattern.matches(*build.kernel) && (!source || build.kernel->source == source);
    });
  });
  if (m_kernels.empty()) {
    refuse_pattern(text, m_session, options);
  }
}

} // namespace kb
