#pragma once

#include "model/kernel.hpp"
#include "report/terminal_text.hpp"

namespace kb {

/// "12 kernels in 4000 launches took 1.20 s on NVIDIA H100", for a run that still has all its kernels.
std::string recorded_text(const Run& run);

/// "1.20 s of GPU time in 2 processes on NVIDIA H100", and a line for each reason why it is incomplete.
std::vector<std::string> run_notes(const Run& run);

/// What follows the table of a profile's kernels.
std::string render_rest_of_run(const Run& run, const Terminal& terminal);

/// "fp64 division": the heaviest of its hazards.
std::string hazards_text(const Kernel& kernel);

} // namespace kb
