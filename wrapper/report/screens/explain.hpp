#pragma once

#include "explain/local_memory.hpp"
#include "explain/register_cap.hpp"
#include "explain/study.hpp"
#include "hazards/hazards.hpp"
#include "report/page.hpp"
#include "report/view.hpp"
#include "sys/text.hpp"

namespace kb {

/// The first few, which get a screen each.
std::span<const SelectedKernel> shown_kernels(const std::vector<SelectedKernel>& kernels);

/// Those screens, and the names of the rest. There is a study of each shown kernel's focus.
std::string render_explanation(const std::vector<SelectedKernel>& kernels,
                               const std::vector<KernelStudy>& studies, const Context& context);

struct StudyPair {
  std::optional<KernelStudy> before; ///< Empty if the kernel is new.
  KernelStudy after;
};

/// The same for what changed since the input `earlier`.
std::string render_changes(const std::vector<SelectedKernel>& kernels, const std::vector<StudyPair>& pairs,
                           std::string_view earlier, const Context& context);

/// The hazards that are worth curing, the best cure first. Local memory has a section of its own.
std::vector<const Hazard*> hazards_to_show(const KernelStudy& study);
/// "division on the hot path at a.cu:7: a division of doubles"
std::string hazard_text(const hazards::Cause& cause, const Hazard& hazard, const Context& context);
/// The sentence for code that is there but not understood.
std::string unknown_code_text(const KernelStudy& study);

/// "sm_90", with the variant or the toolkit where the kernel's builds differ in it.
std::string build_label(const SelectedKernel& selected, const KernelBuild& build);

/// The patterns that pick each of `kernels`, a line each, up to a screenful.
std::string list_kernels(std::span<const SelectedKernel> kernels, const Context& context);

// The sections of a screen, each in a file of its own. All but the first are about the kernel's focus.
void explain_figures(Page& page, const SelectedKernel& selected, const Context& context);
void explain_registers(Page& page, const SelectedKernel& selected, const RegisterCap& cap);
void explain_live_registers(Page& page, const KernelStudy& study, const Context& context);
void explain_time(Page& page, const KernelStudy& study, const Context& context);
void explain_hazards(Page& page, const KernelStudy& study, const Context& context);
void explain_shared_spills(Page& page, const KernelStudy& study, const Context& context);
void explain_local_memory(Page& page, const SelectedKernel& selected, const KernelStudy& study,
                          const LocalMemory& memory, const Context& context);
void explain_advisories(Page& page, const SelectedKernel& selected);
void explain_next_steps(Page& page, const SelectedKernel& selected, const KernelStudy& study,
                        const RegisterCap& cap, const LocalMemory& memory, const Context& context);

} // namespace kb
