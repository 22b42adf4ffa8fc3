#pragma once

#include "analysis/local_memory.hpp"
#include "analysis/register_cap.hpp"
#include "report/page.hpp"
#include "report/view.hpp"
#include "sys/text.hpp"

namespace kb {

/// A screen for each of the first few subjects, and the names of the rest.
std::string render_explanation(const std::vector<Subject>& subjects, const Context& context);

/// "sm_90", with the variant or the toolkit where the subject's builds differ in it.
std::string build_label(const Subject& subject, const KernelBuild& build);

/// The patterns that pick each of `subjects`, a line each, up to a screenful.
std::string list_subjects(std::span<const Subject> subjects, const Context& context);

// The sections of a screen, each in a file of its own. All but the first are about the subject's focus.
void explain_figures(Page& page, const Subject& subject, const Context& context);
void explain_registers(Page& page, const Subject& subject, const RegisterCap& cap);
void explain_local_memory(Page& page, const Subject& subject, const LocalMemory& memory,
                          const Context& context);
void explain_advisories(Page& page, const Subject& subject);
void explain_next_steps(Page& page, const Subject& subject, const RegisterCap& cap, const LocalMemory& memory,
                        const Context& context);

} // namespace kb
