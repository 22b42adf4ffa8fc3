#pragma once

#include <sys/types.h>

namespace kb {

/// Sends `signal` to `root` and all its descendants, and returns when they are gone; any that linger are
/// killed. nvcc alone would not do: it ignores SIGINT while a sub-tool runs, and orphans the sub-tool on
/// SIGTERM.
void end_process_tree(pid_t root, int signal);

} // namespace kb
