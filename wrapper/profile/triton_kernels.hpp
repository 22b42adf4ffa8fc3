#pragma once

#include "model/kernel.hpp"

namespace kb {

/// Looks for the run's kernels in the caches of Triton and torch.compile, and gives those that it finds the
/// names and facts that they have there. A candidate that the autotuner only tried is marked as lost, and its
/// trials are dropped.
void describe_triton_kernels(Run& run);

} // namespace kb
