#pragma once

#include "budget/verdict.hpp"

namespace kb {

/// Its own line if that is known, else its source.
Location place_of(const Kernel& kernel);

/// A finding about `kernel`. Its message is left for write_messages(), which knows the other kernels.
Finding finding_about(const Kernel& kernel, Finding::Kind kind, std::string_view predicate);

/// A finding about one of the kernel's advisories, or its file's. `remark` follows the code.
Finding advisory_finding(const Kernel& kernel, std::string_view code, std::string_view remark);

/// Gives each finding about a kernel its label, and a message of that label and its predicate.
void write_messages(Verdict& verdict);

/// What helps to understand that `metric` is not at `wanted`: its cost in resident blocks, the step that
/// would gain one, or the callees that spill.
std::vector<std::string> metric_notes(const Kernel& kernel, const Assessment& assessment,
                                      const Metric& metric, double wanted);

/// The source lines that hold the most registers at the kernel's peak.
std::vector<Remark> holder_remarks(const Kernel& kernel);

/// Why `metric` is unknown, and what would make it known.
std::string unknown_cause(const Kernel& kernel, const Assessment& assessment, const Metric& metric);

} // namespace kb
