#include "baseline/learning.hpp"

#include "model/name.hpp"
#include "model/run.hpp"

namespace kb {

namespace {

/// A source and a kernel's identity.
using KernelPlace = std::pair<std::string, std::string>;

struct SeenKernel {
  TimedLaunches launches;
  std::string parameters;
};

/// The rows of each source that has a kernel of one name.
using RowsBySource = std::map<std::string, std::vector<BaselineRow*>>;

bool is_from_profile_alone(const Kernel& kernel) {
  return kernel.source.empty() && !kernel.launches.empty();
}

bool has_figures_of(const BaselineRow& row, const Kernel& kernel) {
  const BaselineRow own = row_of(kernel);
  return row.arch == own.arch && row.figures[MetricId::registers] == own.figures[MetricId::registers] &&
         row.figures[MetricId::shared_memory] == own.figures[MetricId::shared_memory] &&
         row.hazards == own.hazards;
}

/// A profile knows no sources. Among namesakes, only the figures can tell; if they do not, none is chosen.
std::vector<std::string> sources_for(const Kernel& kernel, const RowsBySource& namesakes) {
  std::vector<std::string> named;
  std::vector<std::string> alike;
  for (const auto& [source, rows] : namesakes) {
    if (kernel.source.empty() || source.empty() || source == kernel.source) {
      named.push_back(source);
    }
    const auto is_alike = [&](const BaselineRow* row) { return has_figures_of(*row, kernel); };
    if (namesakes.size() > 1 && std::ranges::any_of(rows, is_alike)) {
      alike.push_back(source);
    }
  }
  const std::size_t real_sources = named.size() - (namesakes.contains("") ? 1 : 0);
  return real_sources <= 1 ? named : alike;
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
  std::map<std::string, RowsBySource> by_name;
  for (BaselineRow& row : rows) {
    if (!row.is_function && only.picks(row.name, row.source)) {
      by_name[row.name][row.source].push_back(&row);
    }
  }
  std::map<KernelPlace, SeenKernel> seen;
  for (const Kernel& kernel : kernels_that_ran(measurements)) {
    const std::string name = identity(kernel.name);
    for (const std::string& source : sources_for(kernel, by_name[name])) {
      SeenKernel& sum = seen[{source, name}];
      add_launches(sum.launches, kernel.launches);
      sum.parameters = kernel.code ? kernel.code->parameters : sum.parameters;
    }
  }
  for (const auto& [name, namesakes] : by_name) {
    for (const auto& [source, own_rows] : namesakes) {
      std::optional<Usage> usage = own_rows[0]->usage;
      if (const auto ran = seen.find({source, name}); ran != seen.end()) {
        const auto& [launches, parameters] = ran->second;
        const double share = share_of(total_of(launches), *measurements.run);
        usage = learn_usage(launches, share, parameters, carry_usage(usage, name, name, parameters));
      } else if (usage && is_whole_run) {
        usage->share.reset();
      } else {
        continue;
      }
      for (BaselineRow* row : own_rows) {
        row->usage = usage;
      }
    }
  }
}

} // namespace kb
