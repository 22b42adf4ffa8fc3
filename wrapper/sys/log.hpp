#pragma once

#include <string_view>

// The log, for finding out what happened in a build. It is appended to the file that KERNEL_BUDGET_LOG names,
// if that names one. KERNEL_BUDGET_LOG_LEVEL leaves out the levels below it.

namespace kb {

/// Each process, and each kernel's row.
void log_debug(std::string_view message);
/// What was run, with which files, and why.
void log_info(std::string_view message);
/// A problem that we went on from.
void log_warning(std::string_view message);

/// Whether log_debug() writes anything, for a caller that has many messages to make.
bool logs_details();

} // namespace kb
