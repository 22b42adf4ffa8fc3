#pragma once

#include "report/next_step.hpp"

namespace kb {

/// Findings as a compiler would print them, folded unless `verbose`, and with each kernel's next steps.
std::string render_diagnostics(const std::vector<Finding>& findings, const Context& context,
                               bool verbose = false);

/// A line that counts what was left out or, if the view is verbose, a line for each; nothing if none was.
std::string left_out_notes(const View& view);

/// A line for each of the first kernels that drifted or, if the view is verbose, for all.
std::string drift_notes(const View& view);

} // namespace kb
