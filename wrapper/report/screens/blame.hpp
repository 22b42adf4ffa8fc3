#pragma once

#include "history/blame.hpp"
#include "report/view.hpp"

namespace kb {

/// The commit, what it did to the kernel, and what the search could not see.
std::string render_blame(const Blame& blame, const Kernel& today, std::string_view label,
                         const std::vector<std::string>& caveats, const Context& context);

} // namespace kb
