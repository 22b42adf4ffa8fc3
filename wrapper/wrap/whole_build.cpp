#include "wrap/whole_build.hpp"

#include <algorithm>

namespace kb {

bool needs_whole_build(const Finding& finding, const Verdict& verdict, const Measurements& measurements,
                       const std::optional<Baseline>& baseline) {
  using enum Finding::Kind;
  if (finding.kernel == nullptr) {
    return finding.kind == unmatched || finding.kind == no_baseline;
  }
  const Kernel& kernel = *finding.kernel;
  if (kernel.is_function && kernel.provisional) {
    return true; // It waited for a device link, and none has taken it in.
  }
  // A compile cannot tell whether a namesake in another source has moved here, so it lends that row's excuse
  // and compares nothing.
  const BaselineRow* row =
      verdict.assessments[static_cast<std::size_t>(&kernel - measurements.kernels.data())].baseline;
  if (row != nullptr) {
    return finding.kind == regression && !row->source.empty() && row->source != kernel.source;
  }
  const std::string family = without_parameters(identity(kernel.name));
  return finding.excusable && baseline && std::ranges::any_of(*baseline, [&](const BaselineRow& other) {
           return other.source != kernel.source && without_parameters(other.name) == family;
         });
}

} // namespace kb
