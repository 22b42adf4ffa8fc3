#include "budget/launches.hpp"

#include "baseline/consequence.hpp"
#include "budget/finding_text.hpp"
#include "model/run.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// Below this share, a kernel may well come and go with the input.
constexpr std::int64_t k_large_share = 5;

std::optional<Demand> demand_at(const Kernel& kernel, const KernelLaunch& launch) {
  return demand_of(kernel, launch.block[0] == 0 ? Figure() : volume(launch.block), launch.dynamic_shared);
}

bool fails_to_launch(const Kernel& kernel, const KernelLaunch& launch) {
  const std::optional<Demand> demand = demand_at(kernel, launch);
  return demand && demand->block_size > 0 && occupancy(*demand).blocks_per_sm == 0;
}

/// A launch that the row's own figures would not allow is of another architecture, or has been accepted as
/// gone.
std::optional<Usage> usage_for(const Kernel& kernel, const Match* match) {
  if (match == nullptr || match->kind != Match::Kind::sure || !match->row->usage) {
    return std::nullopt;
  }
  std::optional<Usage> usage = carry_usage(match->row->usage, match->row->name, identity(kernel.name),
                                           kernel.code ? kernel.code->parameters : "");
  if (usage && !kernel.triton) {
    Kernel recorded = kernel_of(*match->row);
    recorded.arch = kernel.arch;
    for (std::vector<KernelLaunch>* launches : {&usage->launches, &usage->rare}) {
      std::erase_if(*launches, [&](const KernelLaunch& launch) { return fails_to_launch(recorded, launch); });
    }
  }
  return usage;
}

/// What the command line and the rules say of each launch.
struct Declared {
  Extent block; ///< Zeros if they do not say.
  Figure dynamic_shared;
  const Policy& policy;

  KernelLaunch over(KernelLaunch launch) const {
    launch.block = block[0] == 0 ? launch.block : block;
    launch.dynamic_shared = dynamic_shared.value_or(launch.dynamic_shared);
    launch.grid = policy.grid_size.value.value_or(launch.grid);
    for (const auto& [position, value] : policy.arguments.value.value_or(ArgumentValues())) {
      launch.arguments[position] = value;
    }
    return launch;
  }
};

Extent declared_block(const Kernel& kernel, const Policy& policy, Figure given) {
  if (!given && policy.block_size.value) {
    return *policy.block_size.value;
  }
  const Figure threads = given ? given : policy.block_size_of(kernel).value;
  return threads ? Extent{*threads, 1, 1} : Extent{};
}

/// The gate goes by the first, so that is one at which the kernel's growth costs, if there is one.
void put_costly_first(const Kernel& kernel, const BaselineRow& before, std::vector<KernelLaunch>& launches) {
  const BaselineRow now = row_of(kernel);
  std::ranges::stable_partition(launches, [&](const KernelLaunch& launch) {
    return consequence_of(before, now, demand_at(kernel, launch)).level == Level::error;
  });
}

std::string block_text(const KernelLaunch& launch) {
  const std::string shared = sprint(" and {} bytes of dynamic shared memory", launch.dynamic_shared);
  return sprint("{} threads{}", volume(launch.block), launch.dynamic_shared > 0 ? shared : "");
}

} // namespace

void assess_launches(const Kernel& kernel, const Match* match, Figure block_size, Figure dynamic_shared,
                     Assessment& assessment) {
  const Policy& policy = *assessment.policy;
  assessment.usage = usage_for(kernel, match);
  std::vector<KernelLaunch>& launches = assessment.launches;
  if (!kernel.launches.empty()) {
    launches = learn_usage(kernel.launches, 0, "", std::nullopt).launches;
  } else if (assessment.usage) {
    launches = assessment.usage->launches;
  }
  launches.resize(std::max<std::size_t>(launches.size(), 1));
  const Declared declared{declared_block(kernel, policy, block_size),
                          dynamic_shared ? dynamic_shared : policy.dynamic_shared_memory.value, policy};
  for (KernelLaunch& launch : launches) {
    launch = declared.over(launch);
  }
  assessment.usual_launch = launches[0];
  assessment.usual_launch.is_declared = policy.grid_size.value.has_value();
  if (launches.size() > 1 && match != nullptr && match->continues()) {
    put_costly_first(kernel, *match->row, launches);
  }
  assessment.demand = demand_at(kernel, launches[0]);
  if (assessment.demand && assessment.demand->block_size > 0) {
    assessment.occupancy = occupancy(*assessment.demand);
  }
}

std::vector<Finding> check_learnt_launches(const Kernel& kernel, const Assessment& assessment,
                                           bool is_reported) {
  if (!assessment.usage || assessment.usage->launches.empty()) {
    return {};
  }
  const Usage& usage = *assessment.usage;
  if (!kernel.launches.empty()) {
    const std::optional<KernelLaunch> launch = unexpected_launch(usage, kernel.launches);
    if (!launch) {
      return {};
    }
    Finding finding = finding_about(kernel, Finding::Kind::launch,
                                    sprint("is launched as {}; the baseline has {}", launch_text(*launch),
                                           launch_text(usage.launches[0])));
    finding.is_error = false;
    finding.excusable = true;
    return {finding};
  }
  const Policy& policy = *assessment.policy;
  if (is_reported || kernel.triton || policy.block_size_of(kernel).value) {
    return {};
  }
  std::vector<KernelLaunch> all = usage.launches;
  all.insert(all.end(), usage.rare.begin(), usage.rare.end());
  for (KernelLaunch launch : all) {
    launch.dynamic_shared = policy.dynamic_shared_memory.value.value_or(launch.dynamic_shared);
    if (fails_to_launch(kernel, launch)) {
      Finding finding = finding_about(kernel, Finding::Kind::launch,
                                      sprint("no longer launches with {}, as it did in the profile: {}",
                                             block_text(launch), launch_failure(*demand_at(kernel, launch))));
      finding.excusable = true;
      return {finding};
    }
  }
  return {};
}

KernelLaunch known_launch(const Kernel& kernel, const Assessment& assessment) {
  // The model takes these from the kernel itself.
  const std::int64_t own = kernel.triton ? kernel.triton->num_warps * 32 : kernel.launch_bound.value_or(0);
  const bool adds_nothing = assessment.usual_launch == KernelLaunch{.block = {own, 1, 1}};
  return adds_nothing ? KernelLaunch() : assessment.usual_launch;
}

KnownLaunches known_launches(const std::vector<Kernel>& kernels, const Verdict& verdict) {
  KnownLaunches known;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (const KernelLaunch launch = known_launch(kernels[i], verdict.assessments[i]);
        launch != KernelLaunch()) {
      known.add(kernels[i], launch);
    }
  }
  return known;
}

std::string usage_note(const Assessment& assessment) {
  if (!assessment.usage) {
    return "";
  }
  const Usage& usage = *assessment.usage;
  std::vector<std::string> facts;
  if (usage.share) {
    facts.push_back(
        sprint("took {}% of the GPU time", usage.share == 0 ? "under 1" : std::to_string(*usage.share)));
  }
  const auto is_judged = [&](const KernelLaunch& launch) {
    return block_text(launch) == block_text(assessment.launches[0]);
  };
  if (std::ranges::any_of(usage.launches, is_judged)) {
    facts.push_back("had blocks of " + block_text(assessment.launches[0]));
  }
  return facts.empty() ? "" : "when it was profiled, it " + join(facts, " and ");
}

std::vector<Finding> check_run(const Run& run, const BuildMatch& build) {
  std::set<std::string> ran;
  for (const auto& [key, kernel] : run.kernels) {
    ran.insert(identity(demangle(key.first)));
  }
  for (const ScopeMatch& scope : build.scopes) {
    std::ranges::transform(scope.present, std::inserter(ran, ran.end()), &BaselineRow::name);
  }
  std::vector<Finding> findings;
  findings.reserve(run.incomplete.size());
  for (const std::string& reason : run.incomplete) {
    findings.push_back({.kind = Finding::Kind::launch,
                        .is_error = false,
                        .message = "the profile is incomplete: " + printable(reason)});
  }
  for (const ScopeMatch& scope : build.scopes) {
    for (const BaselineRow* row : scope.vanished) {
      if (row->usage && row->usage->share >= k_large_share && ran.insert(row->name).second) {
        findings.push_back(
            {.kind = Finding::Kind::launch,
             .is_error = false,
             .message = printable(sprint("{} did not run; in the baseline it takes {}% of the GPU time",
                                         short_name(row->name), *row->usage->share)),
             .place = Location{row->source},
             .excusable = true});
      }
    }
  }
  return findings;
}

} // namespace kb
