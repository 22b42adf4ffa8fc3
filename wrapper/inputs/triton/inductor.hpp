#pragma once

#include "inputs/triton/entry.hpp"
#include "inputs/triton/ir.hpp"

// What torch.compile's back end, Inductor, adds to Triton's cache (as of PyTorch 2.11). It writes each kernel
// to a Python file such as "hp/chpqrk...yur.py", and the winner of its tuning to a ".best_config" beside
// that.

namespace kb {

constexpr std::string_view k_best_config_suffix = ".best_config";

bool is_from_inductor(const Kernel& kernel);

/// With max-autotune a template is timed under a name such as "triton_mm". The winner is compiled again as
/// "triton_tem_fused_...", so no trial ever runs in the model.
bool is_inductor_trial(const Kernel& kernel, const TritonIr& ir);

/// Marks the candidates that lost. Besides `records`, it reads those beside the generated files.
void mark_inductor_losers(std::vector<TritonEntry>& entries, const std::vector<std::string>& records);

} // namespace kb
