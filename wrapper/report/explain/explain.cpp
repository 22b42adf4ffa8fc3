#include "report/explain/explain.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_most_screens = 3;
constexpr std::size_t k_most_listed = 10;

std::string_view status_phrase(const KernelBuild& build, const Context& context) {
  switch (build.assessment->status) {
  case Assessment::Status::skipped:
    return "is not checked";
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
    facts.push_back("CUDA " + kernel.toolkit);
  }
  page.heading(sprint("{}{} {}{}", kernel.is_function ? "The device function " : "", short_name(kernel.name),
                      status_phrase(selected.focus(), context),
                      facts.empty() ? "" : sprint(" ({})", join(facts, ", "))));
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

std::string render_explanation(const std::vector<SelectedKernel>& kernels, const Context& context) {
  Page page(context.terminal);
  const std::size_t shown = std::min(kernels.size(), k_most_screens);
  for (const SelectedKernel& selected : std::span(kernels).first(shown)) {
    if (&selected != kernels.data()) {
      page.line("");
      page.line(std::string(page.width(), '='), Page::Ink::faint);
    }
    const RegisterCap cap = find_register_cap(selected.focus());
    const LocalMemory memory = trace_local_memory(*selected.focus().kernel);
    explain_title(page, selected, context);
    explain_figures(page, selected, context);
    explain_registers(page, selected, cap);
    explain_local_memory(page, selected, memory, context);
    explain_advisories(page, selected);
    explain_next_steps(page, selected, cap, memory, context);
  }
  if (shown < kernels.size()) {
    page.heading(sprint("Those are the worst {} of {} matches. Name one of the others to see it:", shown,
                        kernels.size()));
  }
  return page.take() + inert_lines(list_kernels(std::span(kernels).subspan(shown), context));
}

} // namespace kb
