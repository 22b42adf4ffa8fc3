#pragma once

#include "explain/local_memory.hpp"
#include "explain/register_cap.hpp"
#include "report/page.hpp"
#include "report/view.hpp"
#include "sys/text.hpp"

namespace kb {

/// A screen for each of the first few kernels, and the names of the rest.
std::string render_explanation(const std::vector<SelectedKernel>& kernels, const Context& context);

/// "sm_90", with the variant or the toolkit where the kernel's builds differ in it.
std::string build_label(const SelectedKernel& selected, const KernelBuild& build);

/// The patterns that pick each of `kernels`, a line each, up to a screenful.
std::string list_kernels(std::span<const SelectedKernel> kernels, const Context& context);

// The sections of a screen, each in a file of its own. All but the first are about the kernel's focus.
void explain_figures(Page& page, const SelectedKernel& selected, const Context& context);
void explain_registers(Page& page, const SelectedKernel& selected, const RegisterCap& cap);
void explain_local_memory(Page& page, const SelectedKernel& selected, const LocalMemory& memory,
                          const Context& context);
void explain_advisories(Page& page, const SelectedKernel& selected);
void explain_next_steps(Page& page, const SelectedKernel& selected, const RegisterCap& cap,
                        const LocalMemory& memory, const Context& context);

} // namespace kb
