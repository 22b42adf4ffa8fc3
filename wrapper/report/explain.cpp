#include "report/explain.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_most_screens = 3;
constexpr std::size_t k_most_listed = 10;

std::string_view standing(const KernelBuild& build, const Context& context) {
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

void explain_title(Page& page, const Subject& subject, const Context& context) {
  const Kernel& kernel = *subject.focus().kernel;
  const Location place = kernel.location.value_or(Location{kernel.source});
  std::vector<std::string> facts;
  if (!place.file.empty()) {
    facts.push_back(context.roots.display(place.file) + (place.line > 0 ? sprint(":{}", place.line) : ""));
  }
  if (!kernel.toolkit.empty()) {
    facts.push_back("CUDA " + kernel.toolkit);
  }
  page.heading(sprint("{}{} {}{}", kernel.is_function ? "The device function " : "", short_name(kernel.name),
                      standing(subject.focus(), context),
                      facts.empty() ? "" : sprint(" ({})", join(facts, ", "))));
}

} // namespace

std::string build_label(const Subject& subject, const KernelBuild& build) {
  std::string label = build.kernel->arch.empty() ? "sm_?" : build.kernel->arch;
  for (const auto field : {&Kernel::variant, &Kernel::toolkit}) {
    const std::string& own = build.kernel->*field;
    const auto differs = [&](const KernelBuild& other) { return other.kernel->*field != own; };
    label += !own.empty() && std::ranges::any_of(subject.builds, differs) ? "/" + own : "";
  }
  return label;
}

std::string list_subjects(std::span<const Subject> subjects, const Context& context) {
  std::string text;
  for (const Subject& subject : subjects.first(std::min(subjects.size(), k_most_listed))) {
    const Kernel& kernel = *subject.focus().kernel;
    text += printable(sprint("  {}{}", shell_quote(subject.pattern),
                             kernel.source.empty() ? "" : " in " + context.roots.display(kernel.source)));
    text += '\n';
  }
  return subjects.size() > k_most_listed ? sprint("{}  and {} more\n", text, subjects.size() - k_most_listed)
                                         : text;
}

std::string render_explanation(const std::vector<Subject>& subjects, const Context& context) {
  Page page(context.terminal);
  const std::size_t shown = std::min(subjects.size(), k_most_screens);
  for (const Subject& subject : std::span(subjects).first(shown)) {
    if (&subject != subjects.data()) {
      page.line("");
      page.line(std::string(page.width(), '='), Page::Ink::faint);
    }
    const RegisterCap cap = find_register_cap(subject.focus());
    const LocalMemory memory = trace_local_memory(*subject.focus().kernel);
    explain_title(page, subject, context);
    explain_figures(page, subject, context);
    explain_registers(page, subject, cap);
    explain_local_memory(page, subject, memory, context);
    explain_advisories(page, subject);
    explain_next_steps(page, subject, cap, memory, context);
  }
  if (shown < subjects.size()) {
    page.heading(sprint("Those are the worst {} of {} matches. Name one of the others to see it:", shown,
                        subjects.size()));
  }
  return page.take() + list_subjects(std::span(subjects).subspan(shown), context);
}

} // namespace kb
