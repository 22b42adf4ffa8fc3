#pragma once

#include <string_view>

namespace kb {

/// Appends a line to the file that KERNEL_BUDGET_LOG names, if it names one.
void log_line(std::string_view message);

} // namespace kb
