#pragma once

#include "cli/options.hpp"
#include "sys/file.hpp"

// A build tool runs us in a folder of its own, and nothing tells us where its user is. So the commands that
// we suggest count their paths from the top of the checkout, and look there when they are pasted further
// down.

namespace kb {

/// The nearest folder with a .git in or above `project`, else `project` itself.
fs::path checkout_top(const fs::path& project);

/// The absolute `path` as an operand that counts from `folder`; unchanged unless it is below or beside it.
std::string short_operand(const fs::path& path, const fs::path& folder);

/// For a command whose first operand is no input: `options` with each input that is not in the working
/// directory, but is at the top of its checkout or beside its budget, named there.
Options with_pasted_inputs(Options options);

} // namespace kb
