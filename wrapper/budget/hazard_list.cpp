#include "budget/hazard_list.hpp"

#include "budget/baseline_findings.hpp"
#include "budget/finding_text.hpp"
#include "budget/hazard_check.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

void list_kernel(const Kernel& kernel, const std::vector<HazardSummary>& summaries, const Policy& policy,
                 std::vector<Finding>& findings) {
  std::map<const hazards::Cause*, int> heaviest;
  for (const HazardSummary& summary : summaries) {
    for (const auto& [cause, weight] : hazards::significant(summary)) {
      heaviest[cause] = std::max(heaviest[cause], weight);
    }
  }
  for (const auto& [cause, weight] : heaviest) {
    if (!policy.allows(cause->key)) {
      findings.push_back(hazard_finding(kernel, *cause, sprint("has {}", cause->title)));
      findings.back().value = weight;
    }
  }
}

/// As `check` counts them: without what is not built yet, or is left out.
std::int64_t count_gaps(const Measurements& measurements, const Verdict& verdict) {
  return std::ranges::count_if(measurements.unmeasured, [&](const Unmeasured& gap) {
    return gap.kind != Gap::not_built &&
           std::ranges::count(verdict.left_out, gap.source, &LeftOut::path) == 0;
  });
}

} // namespace

void list_hazards(const Measurements& measurements, Verdict& verdict) {
  std::vector<Finding> findings;
  std::map<BlindSpot, std::vector<const Kernel*>> unchecked;
  for (std::size_t i = 0; i < measurements.kernels.size(); ++i) {
    const Kernel& kernel = measurements.kernels[i];
    const Assessment& assessment = verdict.assessments[i];
    if (kernel.is_function || assessment.status < Assessment::Status::ok) {
      continue;
    }
    const std::vector<HazardSummary> summaries =
        known_summaries(kernel.code ? kernel.code->hazards : HazardTexts());
    if (const std::optional<BlindSpot> spot = blind_spot_in_code(kernel)) {
      unchecked[*spot].push_back(&kernel);
    }
    list_kernel(kernel, summaries, *assessment.policy, findings);
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::value);
  Summary& summary = verdict.summary;
  summary = {.kernels = summary.kernels,
             .architectures = summary.architectures,
             .warnings = std::ssize(findings),
             .unmeasured = count_gaps(measurements, verdict),
             .ignored = summary.ignored,
             .debug_skipped = summary.debug_skipped,
             .lost_autotuning = summary.lost_autotuning,
             .not_built = summary.not_built,
             .estimated = summary.estimated};
  for (const auto& [reason, kernels] : unchecked) {
    findings.push_back(doubt_finding(doubt_of(reason), Finding::Kind::unmeasured, kernels));
    summary.unmeasured += std::ssize(kernels);
  }
  for (Finding& finding : findings) {
    finding.is_error = false;
  }
  verdict.findings = std::move(findings);
  write_messages(verdict);
  verdict.drifts.clear();
}

} // namespace kb
