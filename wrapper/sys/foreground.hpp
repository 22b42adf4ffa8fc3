#pragma once

#include "sys/process.hpp"

namespace kb {

/// Runs a program as a shell would, on our terminal, and waits for as long as it takes. A signal that is sent
/// to us alone is passed on. If one asked us to stop, that is the result, however the program then ends.
Exit run_in_foreground(const Argv& argv, bool output_to_stderr);

} // namespace kb
