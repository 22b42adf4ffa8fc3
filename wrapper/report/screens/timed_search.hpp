#pragma once

#include "compare/revisions.hpp"
#include "compare/timed_caps.hpp"
#include "report/terminal_text.hpp"

// What `tune` and `blame` print when they time a command.

namespace kb {

std::string render_timed_caps_table(const TimedCaps& caps, std::string_view label, const Terminal& terminal);
std::string render_timed_caps_json(const TimedCaps& caps, const Kernel& kernel);

std::string render_timed_blame(const TimedBlame& blame, const Terminal& terminal);

} // namespace kb
