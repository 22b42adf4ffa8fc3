#include "report/screens/explain.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_most_items = 3;

template <class T>
std::span<const T> first_few(const std::vector<T>& items) {
  return std::span(items).first(std::min(items.size(), k_most_items));
}

std::string callee_name(const Callee* callee) {
  return short_name(demangle(callee->symbol), 60);
}

void write_spills(Page& page, const Kernel& kernel, const LocalMemory& memory) {
  if (memory.own_spills > 0) {
    page.bullet(sprint("True spills: {} bytes of stores and {} of loads in the {}'s own code.",
                       kernel.spill_stores.value_or(0), kernel.spill_loads.value_or(0),
                       kernel.is_function ? "function" : "kernel"));
  }
  for (const Callee* callee : first_few(memory.spilling)) {
    page.bullet(sprint("A callee: {} spills {} bytes of stores and {} of loads.{}", callee_name(callee),
                       callee->spill_stores.value_or(0), callee->spill_loads.value_or(0),
                       callee->stack_frame > 0
                           ? " It has a frame of its own, so some or all may be registers "
                             "that it saves for its caller, as any real call does."
                           : ""));
  }
  if (memory.spilling.size() > k_most_items) {
    page.bullet(sprint("And {} more of its callees spill.", memory.spilling.size() - k_most_items));
  }
}

void write_spill_sites(Page& page, const std::vector<SpillSite>& sites, const Context& context) {
  for (const SpillSite& site : first_few(sites)) {
    page.line(sprint("      {}:{}: {} stored, {} loaded{}", context.roots.display(site.file), site.line,
                     site.stores, site.loads,
                     !site.in_loop.has_value() ? ""
                     : site.in_loop == true    ? ", in a loop"
                                               : ", outside any loop"));
  }
  if (sites.size() > k_most_items) {
    page.line(sprint("      and {} with less",
                     count_of(static_cast<std::int64_t>(sites.size() - k_most_items), "line")));
  }
}

std::string rest_text(const Kernel& kernel, const LocalMemory& memory) {
  const bool alone = !memory.has_true_spills() && !memory.slow_trig;
  const std::string bytes = sprint("{}{} bytes", alone ? "" : "at least ", memory.rest_bytes);
  switch (memory.rest) {
  case LocalMemory::Rest::array:
    return sprint("An array indexed at run time, or a variable whose address is passed to a call: {}. "
                  "Registers cannot be indexed. (Nothing else in the code accounts for them.)",
                  bytes);
  case LocalMemory::Rest::array_or_printf:
    return sprint("printf passes its arguments on the stack, up to 8 bytes each. Those, and perhaps an array "
                  "indexed at run "
                  "time, take {}; the evidence does not decide their shares.",
                  bytes);
  case LocalMemory::Rest::array_or_trig:
    return sprint("Either an array indexed at run time or the slow path of sinf, cosf or tanf: {}. On this "
                  "architecture the evidence does not decide.",
                  bytes);
  case LocalMemory::Rest::array_or_spills:
    return sprint("Spills or an array indexed at run time: {}. This binary does not mark every spill, so the "
                  "evidence does not decide; the build's records would.",
                  bytes);
  case LocalMemory::Rest::debug:
    return sprint("Variables that -G keeps in memory for the debugger: {}.", bytes);
  default:
    return sprint("{} array indexed at run time, printf, or the slow path of sin, cos or tan: {}. A log does "
                  "not show the code, so the evidence does not decide; the build directory would.",
                  metric(MetricId::spill_bytes).read(kernel, {}).exact() ? "An" : "Spills, an", bytes);
  }
}

std::string_view spill_verdict(const Kernel& kernel, const LocalMemory& memory) {
  if (memory.has_true_spills() || !memory.recursive.empty()) {
    return "";
  }
  return metric(MetricId::spill_bytes).read(kernel, {}).exact() ? ": none of it is spills"
                                                                : ": whether it holds spills is not known";
}

} // namespace

void explain_shared_spills(Page& page, const KernelStudy& study, const Context& context) {
  if (study.shared_spills.empty()) {
    return;
  }
  SpillSite total;
  for (const SpillSite& site : study.shared_spills) {
    total.stores += site.stores;
    total.loads += site.loads;
  }
  page.heading("Shared memory holds spills");
  page.bullet(
      sprint("enable_smem_spilling sends {} bytes of stores and {} of loads there. They count as shared "
             "memory above, and not as spills.",
             total.stores, total.loads));
  if (study.has_lines()) {
    write_spill_sites(page, study.shared_spills, context);
  }
}

void explain_local_memory(Page& page, const SelectedKernel& selected, const KernelStudy& study,
                          const LocalMemory& memory, const Context& context) {
  const Kernel& kernel = *selected.focus().kernel;
  if (memory.stack == 0 && !memory.has_true_spills() && memory.recursive.empty()) {
    return;
  }
  page.heading(
      sprint("Local memory on {}{}", build_label(selected, selected.focus()), spill_verdict(kernel, memory)));
  write_spills(page, kernel, memory);
  write_spill_sites(page, study.kernel.spill_sites, context);
  for (const Callee* callee : first_few(memory.recursive)) {
    page.bullet(
        sprint("Recursion: {} takes a new frame{} at each level, so the stack has no bound. ptxas "
               "counts the registers that it saves as spills.",
               callee_name(callee),
               callee->stack_frame > 0 ? sprint(" of {} bytes", callee->stack_frame.value_or(0)) : ""));
  }
  for (const Callee* callee : first_few(memory.with_frames)) {
    page.bullet(sprint("A callee: {} has a frame of {} bytes.", callee_name(callee),
                       callee->stack_frame.value_or(0)));
  }
  if (memory.slow_trig) {
    page.bullet(
        "The trigonometric slow path: sin, cos and tan reduce a huge argument in an array of 32 to 48 "
        "bytes. Ordinary arguments never reach it.");
  }
  if (memory.rest != LocalMemory::Rest::none) {
    page.bullet(rest_text(kernel, memory));
  }
  if (memory.prints && memory.rest != LocalMemory::Rest::array_or_printf) {
    page.bullet("printf passes its arguments on the stack.");
  }
}

} // namespace kb
