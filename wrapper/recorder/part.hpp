#pragma once

#include "recorder/totals.hpp"

namespace kb::recorder {

/// How the recording of a process stands.
struct Standing {
  bool has_kernels = false; ///< A launcher such as mpirun may start CUDA only to count the GPUs.
  std::string incomplete;   ///< Why some of its work is missing.
  std::string problem;      ///< Why it could not be recorded, and the remedy.
};

/// One process's part of the profile, in the format of a whole one.
std::string part_text(Starts& starts, const Totals& totals, const Standing& standing, bool with_arguments);

} // namespace kb::recorder
