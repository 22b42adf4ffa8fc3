#pragma once

#include "budget/verdict.hpp"
#include "sys/json.hpp"

namespace kb {

/// A kernel's share of the GPU time and its launches: from `run` if the inputs have one, else from the
/// baseline and the budget. It writes null if neither is known.
void write_html_usage(JsonWriter& json, const Kernel& kernel, const Assessment& assessment,
                      const std::optional<Run>& run);

/// What the shares are shares of, and how much of that has no row.
std::vector<std::string> html_run_notes(const Run& run);

} // namespace kb
