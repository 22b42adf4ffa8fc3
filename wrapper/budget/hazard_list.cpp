#include "budget/hazard_list.hpp"

#include "budget/advice_text.hpp"
#include "budget/baseline_findings.hpp"
#include "budget/finding_text.hpp"
#include "budget/hazard_check.hpp"
#include "model/run.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

/// One hazard of one kernel and build.
struct Instance {
  const Kernel* kernel = nullptr;
  const HazardSite* site = nullptr;
  std::optional<double> share; ///< The kernel's, of the run, in per cent.

  bool is_sure() const { return site->advice.unless.empty(); }
  /// In per cent of the run.
  double run_saving() const { return share.value_or(0) * static_cast<double>(site->advice.saving) / 100; }
  auto merit() const { return std::tuple(is_sure(), run_saving(), site->advice.saving); }
};

/// The instances that one edit would cure, the best first.
using Construct = std::vector<Instance>;

std::optional<double> share_of_run(const Measurements& measurements, const Kernel& kernel,
                                   const Assessment& assessment) {
  if (measurements.run && !kernel.launches.empty()) {
    return share_of(total_of(kernel.launches), *measurements.run);
  }
  return assessment.usage ? std::optional<double>(assessment.usage->share) : std::nullopt;
}

/// A line, whatever its hazard. With no lines, a hazard of one kernel or template.
std::vector<std::string> places_of(const Instance& instance) {
  std::vector<std::string> places;
  places.reserve(instance.site->locations.size());
  for (const Location& place : instance.site->locations) {
    places.push_back(sprint("{}:{}", place.file, place.line));
  }
  if (places.empty()) {
    const std::string& name = instance.kernel->name;
    places.push_back(sprint("{}\n{}", name.substr(0, split_name(name).base_end), instance.site->cause));
  }
  return places;
}

/// An instance joins the first construct whose message points at its heaviest place.
std::vector<Construct> group_by_construct(std::vector<Instance> instances) {
  std::ranges::stable_sort(instances, std::greater(), &Instance::merit);
  std::vector<Construct> constructs;
  std::map<std::string, std::size_t> owners;
  for (const Instance& instance : instances) {
    const std::vector<std::string> places = places_of(instance);
    const auto [owner, is_new] = owners.try_emplace(places[0], constructs.size());
    if (is_new) {
      constructs.emplace_back();
      for (const std::string& place : places) {
        owners.try_emplace(place, owner->second);
      }
    }
    constructs[owner->second].push_back(instance);
  }
  return constructs;
}

/// In per cent. A kernel counts once, however many builds of it there are.
double run_saving(const Construct& construct) {
  std::set<std::pair<std::string_view, std::string_view>> counted;
  double saving = 0;
  for (const Instance& instance : construct) {
    const bool is_new = counted.emplace(instance.kernel->name, instance.kernel->source).second;
    saving += is_new && instance.is_sure() == construct[0].is_sure() ? instance.run_saving() : 0;
  }
  return saving;
}

Finding finding_for(const Instance& instance, std::size_t construct, double run_saving) {
  const hazards::Cause& cause = *hazards::find_cause(instance.site->cause);
  Finding finding = hazard_finding(*instance.kernel, cause,
                                   sprint("{} {}", instance.is_sure() ? "has" : "may have", cause.title));
  finding.value = instance.site->weight;
  finding.construct = construct;
  finding.rests_on_guess = !instance.is_sure();
  finding.notes.push_back(
      sprint("that {}{}", saving_text(instance.site->advice),
             run_saving > 0 ? sprint("; in all, {} of the run", share_text(run_saving)) : ""));
  return finding;
}

std::vector<Finding> ranked_findings(std::vector<Instance> instances) {
  std::vector<std::pair<double, Construct>> ranked;
  for (Construct& construct : group_by_construct(std::move(instances))) {
    const double saving = run_saving(construct);
    ranked.emplace_back(saving, std::move(construct));
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& each) { return std::pair(each.second[0].is_sure(), each.first); });
  std::vector<Finding> findings;
  for (std::size_t place = 0; place < ranked.size(); ++place) {
    for (const Instance& instance : ranked[place].second) {
      findings.push_back(finding_for(instance, place + 1, ranked[place].first));
    }
  }
  return findings;
}

/// As `check` counts them: without what is not built yet, or is left out.
std::int64_t count_gaps(const Measurements& measurements, const Verdict& verdict) {
  return std::ranges::count_if(measurements.unmeasured, [&](const Unmeasured& gap) {
    return gap.kind != Gap::not_built &&
           std::ranges::count(verdict.left_out, gap.source, &LeftOut::path) == 0;
  });
}

} // namespace

bool is_worth_listing(const HazardSite& site, const Policy& policy) {
  const hazards::Cause* cause = hazards::find_cause(site.cause);
  return cause != nullptr && cause->kind == hazards::Kind::hazard && !policy.allows(site.cause) &&
         site.advice.saving >= hazards::k_least_advised_saving;
}

void list_hazards(const Measurements& measurements, Verdict& verdict) {
  std::vector<Instance> instances;
  std::map<BlindSpot, std::vector<const Kernel*>> unchecked;
  for (std::size_t i = 0; i < measurements.kernels.size(); ++i) {
    const Kernel& kernel = measurements.kernels[i];
    const Assessment& assessment = verdict.assessments[i];
    if (kernel.is_function || assessment.status < Assessment::Status::ok) {
      continue;
    }
    if (const std::optional<BlindSpot> spot = blind_spot_in_code(kernel)) {
      unchecked[*spot].push_back(&kernel);
    }
    for (const HazardSite& site : kernel.code ? kernel.code->sites : std::span<const HazardSite>()) {
      if (is_worth_listing(site, *assessment.policy)) {
        instances.push_back({&kernel, &site, share_of_run(measurements, kernel, assessment)});
      }
    }
  }
  std::vector<Finding> findings = ranked_findings(std::move(instances));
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
