#pragma once

#include "report/view.hpp"

namespace kb {

/// Findings as a compiler would print them, with the commands that explain or accept each.
std::string render_diagnostics(const std::vector<Finding>& findings, const Context& context);

/// A line that counts what was left out or, if the view is verbose, a line for each; nothing if none was.
std::string left_out_notes(const View& view);

/// A line for each of the first kernels that drifted or, if the view is verbose, for all.
std::string drift_notes(const View& view);

/// The command that explains a finding, and the one that accepts it; empty where there is none.
std::string explain_command(const Finding& finding, const Context& context);
std::string accept_command(const Finding& finding, const Context& context);

} // namespace kb
