#include "report/next_step.hpp"

#include "report/folding.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>

namespace kb {

namespace {

using FindingSpan = std::span<const Finding* const>;

std::string quoted_pattern(const std::string& pattern) {
  return sprint("'{}'", replace_all(pattern, "'", "'\\''"));
}

bool is_acceptable(const Finding* finding) {
  return finding->is_acceptable();
}

bool is_explainable(const Finding* finding) {
  return finding->kernel != nullptr && finding->kind != Finding::Kind::unmeasured && !finding->doubt;
}

std::string source_option(const Kernel& kernel) {
  return sprint("--source {} ", shell_quote(kernel.source));
}

/// No rule asks for this check, so nothing but a change to the kernel passes it.
bool is_inexcusable(const Finding* finding) {
  return finding->kind == Finding::Kind::launch && finding->rule_line == 0 && finding->is_error;
}

/// The options that pick the kernels of `findings`. For one kernel they must not pick an overload or another
/// instance too; for several instances they pick their template.
std::string kernel_options(FindingSpan findings, const Context& context) {
  const Kernel* first = findings[0]->kernel;
  if (first == nullptr) {
    return "";
  }
  const auto has_its = [&](std::string Kernel::*text) {
    return std::ranges::all_of(findings,
                               [&](const Finding* each) { return each->kernel->*text == first->*text; });
  };
  const bool may_have_namesake = findings[0]->has_namesake || context.inputs_have_more;
  const bool needs_source = may_have_namesake && !first->source.empty() && has_its(&Kernel::source);
  const std::string pattern =
      has_its(&Kernel::name)
          ? findings[0]->pattern
          : pattern_for(first->name.substr(0, split_name(first->name).base_end), true) + "<*>";
  return sprint("{}--kernel {} ", needs_source ? source_option(*first) : "", quoted_pattern(pattern));
}

std::string command_that_explains(const Finding& finding, const Context& context) {
  const std::string& source = finding.kernel->source;
  const std::string place = finding.has_namesake && !source.empty() ? " in " + source : "";
  return sprint("kernel-budget explain {} {}", quoted_pattern(finding.pattern + place), context.inputs);
}

std::string command_that_accepts(FindingSpan findings, const Context& context) {
  std::vector<const Finding*> acceptable;
  std::ranges::copy_if(findings, std::back_inserter(acceptable), is_acceptable);
  if (acceptable.empty() || context.inputs.empty()) {
    return "";
  }
  return sprint("kernel-budget baseline accept {}{}{}", context.partial ? "--partial " : "",
                kernel_options(acceptable, context), context.inputs);
}

std::string edit_for(const Finding& finding, const Context& context) {
  const std::string place = printable(sprint("{}:{}", context.budget.filename().native(), finding.rule_line));
  if (finding.kind != Finding::Kind::budget || finding.metric == nullptr || !finding.value) {
    return "change the rule at " + place;
  }
  const Metric& metric = *finding.metric;
  return sprint("{} {} to {} at {}", metric.is_minimum() ? "lower" : "raise", metric.key,
                metric.show(*finding.value), place);
}

/// What must change in the budget, for the findings that no baseline can cure. The worst under each rule
/// decides.
std::vector<std::string> budget_edits(FindingSpan findings, const Context& context) {
  std::map<std::pair<std::int64_t, const Metric*>, const Finding*> worst;
  for (const Finding* finding : findings) {
    if (finding->rule_line != 0 && is_explainable(finding) && !is_acceptable(finding)) {
      const Finding*& kept = worst.try_emplace({finding->rule_line, finding->metric}, finding).first->second;
      const bool is_worse = finding->metric != nullptr && finding->value && kept->value &&
                            finding->metric->breaks(*finding->value, *kept->value);
      kept = is_worse ? finding : kept;
    }
  }
  std::vector<std::string> edits;
  edits.reserve(worst.size());
  for (const auto& [rule, finding] : worst) {
    edits.push_back(edit_for(*finding, context));
  }
  return edits;
}

} // namespace

std::vector<NextStep> next_steps(FindingSpan findings, const Context& context) {
  std::vector<NextStep> steps;
  if (const auto worst = std::ranges::find_if(findings, is_explainable);
      worst != findings.end() && !context.inputs.empty()) {
    steps.push_back({NextStep::Purpose::understand, "see", command_that_explains(**worst, context)});
  }
  if (std::ranges::any_of(findings, is_inexcusable)) {
    return steps;
  }
  const std::string accept = command_that_accepts(findings, context);
  // A lone finding has its figure and its rule in plain sight.
  std::vector<std::string> actions =
      findings.size() > 1 ? budget_edits(findings, context) : std::vector<std::string>();
  if (!accept.empty()) {
    actions.emplace_back(actions.empty() ? "run" : "and run");
  }
  if (!actions.empty()) {
    steps.push_back({NextStep::Purpose::allow, "if this is intended, " + join(actions, ", "), accept});
  }
  return steps;
}

std::vector<NextStep> next_steps(const Finding& finding, const Context& context) {
  return next_steps(std::array{&finding}, context);
}

std::string accept_command(const Finding& finding, const Context& context) {
  return command_that_accepts(std::array{&finding}, context);
}

} // namespace kb
