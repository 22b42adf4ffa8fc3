#include "report/screens/explain.hpp"

#include "model/toolkit.hpp"
#include "report/screens/explain_changes.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_most_screens = 3;
constexpr std::size_t k_most_listed = 10;

std::string_view status_phrase(const KernelBuild& build, const Context& context) {
  switch (build.assessment->status) {
  case Assessment::Status::skipped:
    return build.kernel->lost_autotuning() ? "lost the autotuning, so it does not run" : "is not checked";
  case Assessment::Status::ignored:
    return "is ignored by the budget";
  case Assessment::Status::excused:
    return "is over a limit, but the baseline excuses it";
  case Assessment::Status::warning:
    return "has a warning";
  case Assessment::Status::violation:
    return "fails its budget";
  default:
    return context.budget.empty() ? "has no budget" : "is within its budget";
  }
}

void explain_title(Page& page, const SelectedKernel& selected, const Context& context) {
  const Kernel& kernel = *selected.focus().kernel;
  const Location place = kernel.location.value_or(Location{kernel.source});
  std::vector<std::string> facts;
  if (!place.file.empty()) {
    facts.push_back(context.roots.display(place.file) + (place.line > 0 ? sprint(":{}", place.line) : ""));
  }
  if (!kernel.toolkit.empty()) {
    facts.push_back(toolkit_text(kernel.toolkit));
  }
  page.heading(sprint("{}{} {}{}", kernel.is_function ? "The device function " : "", selected.label,
                      status_phrase(selected.focus(), context),
                      facts.empty() ? "" : sprint(" ({})", join(facts, ", "))));
}

void separate_screens(Page& page) {
  page.line("");
  page.line(std::string(page.width(), '='), Page::Ink::faint);
}

std::string with_other_matches(Page& page, const std::vector<SelectedKernel>& kernels,
                               const Context& context) {
  const std::size_t shown = shown_kernels(kernels).size();
  if (shown < kernels.size()) {
    page.heading(sprint("Those are the worst {} of {} matches. Name one of the others to see it:", shown,
                        kernels.size()));
  }
  return page.take() + inert_lines(list_kernels(std::span(kernels).subspan(shown), context));
}

/// What else than the source sets the earlier build apart, in brackets.
std::string other_circumstances(const Kernel& before, const Kernel& after) {
  std::vector<std::string> facts;
  if (identity(before.name) != identity(after.name)) {
    facts.push_back(label_beside(before.name, after.name));
  }
  if (before.arch != after.arch) {
    facts.push_back(before.arch);
  }
  if (before.toolkit != after.toolkit && !before.toolkit.empty()) {
    facts.push_back(toolkit_text(before.toolkit));
  }
  return facts.empty() ? "" : sprint(" ({})", join(facts, ", "));
}

} // namespace

std::string build_label(const SelectedKernel& selected, const KernelBuild& build) {
  std::string label = build.kernel->arch.empty() ? "sm_?" : build.kernel->arch;
  for (const auto field : {&Kernel::variant, &Kernel::toolkit}) {
    const std::string& own = build.kernel->*field;
    const auto differs = [&](const KernelBuild& other) { return other.kernel->*field != own; };
    label += !own.empty() && std::ranges::any_of(selected.builds, differs) ? "/" + own : "";
  }
  return label;
}

std::string list_kernels(std::span<const SelectedKernel> kernels, const Context& context) {
  std::string text;
  for (const SelectedKernel& selected : kernels.first(std::min(kernels.size(), k_most_listed))) {
    const Kernel& kernel = *selected.focus().kernel;
    text += printable(sprint("  {}{}", shell_quote(selected.pattern),
                             kernel.source.empty() ? "" : " in " + context.roots.display(kernel.source)));
    text += '\n';
  }
  return kernels.size() > k_most_listed ? sprint("{}  and {} more\n", text, kernels.size() - k_most_listed)
                                        : text;
}

std::span<const SelectedKernel> shown_kernels(const std::vector<SelectedKernel>& kernels) {
  return std::span(kernels).first(std::min(kernels.size(), k_most_screens));
}

std::string render_explanation(const std::vector<SelectedKernel>& kernels,
                               const std::vector<KernelStudy>& studies, const Context& context) {
  Page page(context.terminal);
  for (std::size_t i = 0; i < studies.size(); ++i) {
    if (i > 0) {
      separate_screens(page);
    }
    const SelectedKernel& selected = kernels[i];
    const RegisterCap cap = find_register_cap(selected.focus());
    const LocalMemory memory = trace_local_memory(*selected.focus().kernel);
    explain_title(page, selected, context);
    explain_figures(page, selected, context);
    explain_registers(page, selected, cap);
    explain_live_registers(page, studies[i], context);
    explain_local_memory(page, selected, studies[i], memory, context);
    explain_shared_spills(page, studies[i], context);
    explain_time(page, studies[i], context);
    explain_hazards(page, studies[i], context);
    explain_advisories(page, selected);
    explain_next_steps(page, selected, studies[i], cap, memory, context);
  }
  return with_other_matches(page, kernels, context);
}

std::string render_changes(const std::vector<SelectedKernel>& kernels, const std::vector<StudyPair>& pairs,
                           std::string_view earlier, const Context& context) {
  Page page(context.terminal);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto& [before, after] = pairs[i];
    if (i > 0) {
      separate_screens(page);
    }
    const std::string name = sprint("{} on {}", kernels[i].label, after.kernel.arch);
    if (before) {
      page.heading(
          sprint("{}, against {}{}", name, earlier, other_circumstances(before->kernel, after.kernel)));
      explain_changes(page, *before, after, context);
    } else {
      page.heading(sprint("{} is not in {}", name, earlier));
    }
  }
  return with_other_matches(page, kernels, context);
}

} // namespace kb
