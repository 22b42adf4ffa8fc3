#include "baseline/learning.hpp"

#include "baseline/hazard_changes.hpp"
#include "model/name.hpp"
#include "model/run.hpp"

namespace kb {

namespace {

/// A source and a kernel's identity.
using KernelPlace = std::pair<std::string, std::string>;

struct SeenKernel {
  TimedLaunches launches;
  std::string parameters;
  std::vector<BaselineRow> builds; ///< What ran, with its time modelled at its launch.
};

/// The rows of the kernels that have one name, but for a number in it.
using Namesakes = std::map<KernelPlace, std::vector<BaselineRow*>>;

bool is_from_profile_alone(const Kernel& kernel) {
  return kernel.source.empty() && !kernel.launches.empty();
}

bool has_same_code(const BaselineRow& a, const BaselineRow& b) {
  const auto traits = [](const BaselineRow& row) {
    return std::tie(row.arch, row.tiles, row.figures[MetricId::registers],
                    row.figures[MetricId::shared_memory]);
  };
  return traits(a) == traits(b) && model_same_code(a.hazards, b.hazards) &&
         (a.digest == b.digest || a.digest.empty() || b.digest.empty());
}

/// A profile knows few sources, and its numbers depend on what else ran. So among namesakes the code decides,
/// then the name. If neither does, none is chosen.
std::vector<KernelPlace> places_for(const Kernel& kernel, const Namesakes& namesakes) {
  const BaselineRow own = row_of(kernel);
  std::vector<KernelPlace> named;
  std::vector<KernelPlace> alike;
  std::vector<KernelPlace> both;
  for (const auto& [place, rows] : namesakes) {
    const auto& [source, name] = place;
    if (!own.source.empty() && !source.empty() && source != own.source) {
      continue;
    }
    if (name == own.name) {
      named.push_back(place);
    }
    if (std::ranges::any_of(rows, [&](const BaselineRow* row) { return has_same_code(*row, own); })) {
      (name == own.name ? both : alike).push_back(place);
    }
  }
  const auto sources =
      std::ranges::count_if(named, [](const KernelPlace& place) { return !place.first.empty(); });
  if (!both.empty()) {
    return sources <= 1 ? named : both;
  }
  return !alike.empty() || sources > 1 ? alike : named;
}

/// With the kernels whose code was not kept, which are known by their names alone.
std::vector<Kernel> kernels_that_ran(const Measurements& measurements) {
  std::vector<Kernel> ran;
  std::ranges::copy_if(measurements.kernels, std::back_inserter(ran),
                       [](const Kernel& kernel) { return !kernel.launches.empty(); });
  for (const auto& [key, kernel] : measurements.run->kernels) {
    ran.push_back({.name = demangle(key.first), .launches = kernel.launches});
  }
  return ran;
}

void teach_rows(const std::vector<BaselineRow*>& rows, const SeenKernel& seen, const Run& run) {
  const std::string& name = rows[0]->name;
  std::optional<Usage> usage = carry_usage(rows[0]->usage, name, name, seen.parameters);
  if (!seen.launches.empty()) {
    usage = learn_usage(seen.launches, share_of(total_of(seen.launches), run), seen.parameters, usage);
  } else if (usage) {
    usage->share.reset();
  }
  for (BaselineRow* row : rows) {
    const bool has_new_launches = usage && (!row->usage || row->usage->launches != usage->launches);
    const auto ran = std::ranges::find_if(
        seen.builds, [&](const BaselineRow& build) { return has_same_code(*row, build); });
    if (has_new_launches && ran != seen.builds.end()) {
      take_known_times(row->hazards, ran->hazards);
    }
    row->usage = usage;
  }
}

} // namespace

Measurements without_built_kernels(Measurements measurements, const Baseline& baseline) {
  std::set<std::array<std::string, 3>> built;
  for (const BaselineRow& row : baseline) {
    if (!row.source.empty()) {
      built.insert({row.name, row.arch, row.toolkit});
    }
  }
  for (const Kernel& kernel : measurements.kernels) {
    if (!kernel.source.empty()) {
      built.insert({identity(kernel.name), kernel.arch, kernel.toolkit});
    }
  }
  std::erase_if(measurements.kernels, [&](const Kernel& kernel) {
    return is_from_profile_alone(kernel) &&
           built.contains({identity(kernel.name), kernel.arch, kernel.toolkit});
  });
  return measurements;
}

void learn_launches(Baseline& rows, const Measurements& measurements, const RowSelection& only,
                    bool is_whole_run) {
  std::map<std::string, Namesakes> groups;
  for (BaselineRow& row : rows) {
    if (!row.is_function) {
      groups[without_lambda_numbers(row.name)][{row.source, row.name}].push_back(&row);
    }
  }
  std::map<KernelPlace, SeenKernel> seen;
  for (const Kernel& kernel : kernels_that_ran(measurements)) {
    for (const KernelPlace& place :
         places_for(kernel, groups[without_lambda_numbers(identity(kernel.name))])) {
      add_launches(seen[place].launches, kernel.launches);
      seen[place].builds.push_back(row_of(kernel));
      seen[place].parameters = kernel.code ? kernel.code->parameters : seen[place].parameters;
    }
  }
  for (const auto& [group, namesakes] : groups) {
    for (const auto& [place, own_rows] : namesakes) {
      const auto& [source, name] = place;
      if (only.picks(name, source) && (is_whole_run || seen.contains(place))) {
        teach_rows(own_rows, seen[place], *measurements.run);
      }
    }
  }
}

} // namespace kb
