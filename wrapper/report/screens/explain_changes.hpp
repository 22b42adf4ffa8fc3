#pragma once

#include "explain/comparison.hpp"
#include "report/page.hpp"
#include "report/view.hpp"

namespace kb {

/// The sections that say what changed in one kernel, to follow a heading of the caller's. Only the later
/// build's source text is ever shown.
void explain_changes(Page& page, const KernelStudy& before, const KernelStudy& after, const Context& context);

} // namespace kb
