#pragma once

#include "history/blame.hpp"
#include "report/view.hpp"

namespace kb {

constexpr std::string_view k_replay_limits = "A replay uses today's flags, toolkit, generated headers and "
                                             "submodules at every commit, so it cannot see a "
                                             "change to those. --build COMMAND runs the real build instead.";

/// The commit, what it did to the kernel, and what the search could not see.
std::string render_blame(const Blame& blame, const Kernel& today, std::string_view label,
                         const std::vector<std::string>& caveats, const Context& context);

} // namespace kb
