#include "inputs/triton/inductor.hpp"

#include "inputs/triton/autotuning.hpp"
#include "model/triton_launch.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kb {

namespace {

/// The templates that Inductor had while Triton kept no names of arguments.
constexpr std::string_view k_early_templates[] = {"bmm",
                                                  "convolution",
                                                  "convolution2d",
                                                  "convolution3d",
                                                  "flex_attention",
                                                  "flex_attention_backward",
                                                  "flex_decoding",
                                                  "mm",
                                                  "mm_persistent_tma",
                                                  "mm_plus_mm",
                                                  "scaled_mm",
                                                  "scaled_mm_device_tma",
                                                  "uint4x2_mixed_mm"};

/// A ".best_config" file.
struct BestConfig {
  TunedConfig config;
  std::string folder; ///< The winner's in Triton's cache. Coordinate descent leaves it out.
};

/// The generated files of one folder, and the records there. A record does not say which file it is for.
struct InductorFolder {
  std::map<std::string_view, Candidates> kernels; ///< By file.
  std::map<std::string, fs::path> records;        ///< By name.
};

BestConfig read_best_config(const fs::path& path) {
  BestConfig best;
  read_tuning_record(path, [&](JsonValue root) {
    best = {read_tuned_config(root, root), std::string(root["triton_cache_hash"].text())};
  });
  std::erase_if(best.config.arguments, [](const auto& argument) {
    return !contains(argument.first, "BLOCK") || argument.second == 1;
  });
  return best;
}

std::map<fs::path, InductorFolder> inductor_folders(std::vector<TritonEntry>& entries,
                                                    const std::vector<std::string>& records) {
  std::map<fs::path, InductorFolder> folders; // By name, as the cache may have been moved.
  std::set<fs::path> places;
  for (TritonEntry& entry : entries) {
    if (entry.kernel && !entry.kernel->lost_autotuning() && is_from_inductor(*entry.kernel)) {
      const std::string& file = entry.kernel->location->file;
      const fs::path place = fs::path(file).parent_path();
      folders[place.filename()].kernels[file].push_back(&entry);
      places.insert(place);
    }
  }
  const auto add_record = [&](const fs::path& path) {
    if (path.native().ends_with(k_best_config_suffix)) {
      folders[path.parent_path().filename()].records.emplace(path.filename(), path);
    }
  };
  std::ranges::for_each(records, add_record);
  for (const fs::path& place : places) {
    walk_files(
        place, [](const fs::path&) { return false; }, add_record);
  }
  return folders;
}

Candidates named_winners(const Candidates& candidates, const std::vector<BestConfig>& records) {
  Candidates winners;
  std::ranges::copy_if(candidates, std::back_inserter(winners), [&](const TritonEntry* entry) {
    const std::string folder = fs::path(entry->files.folder).filename();
    return std::ranges::count(records, folder, &BestConfig::folder) > 0;
  });
  return winners;
}

/// Those that fit a record's options and block sizes, or failing that its options alone.
Candidates likely_winners(const Candidates& candidates, const std::vector<BestConfig>& records) {
  Candidates winners;
  for (const BestConfig& record : records) {
    const auto fits = [&](const TritonEntry* entry) { return may_be_built_from(*entry, record.config); };
    const auto has_options = [&](const TritonEntry* entry) { return has_options_of(*entry, record.config); };
    if (std::ranges::any_of(candidates, fits)) {
      std::ranges::copy_if(candidates, std::back_inserter(winners), fits);
    } else {
      std::ranges::copy_if(candidates, std::back_inserter(winners), has_options);
    }
  }
  return winners;
}

void keep_only_winners(const Candidates& candidates, const Candidates& winners) {
  for (TritonEntry* entry : candidates) {
    entry->kernel->triton->lost_autotuning = !winners.empty() && std::ranges::count(winners, entry) == 0;
  }
}

/// Inductor passes over a configuration that is too large to launch. If all are, it compiles one again with
/// num_stages=1, and writes no record.
void mark_too_large(const Candidates& candidates) {
  const auto can_launch = [](const TritonEntry* entry) {
    return triton_launch_failure(*entry->kernel).empty();
  };
  if (std::ranges::any_of(candidates, can_launch)) {
    for (TritonEntry* entry : candidates) {
      entry->kernel->triton->lost_autotuning = entry->kernel->lost_autotuning() || !can_launch(entry);
    }
  }
}

void mark_losers_of(const InductorFolder& folder) {
  std::vector<BestConfig> records;
  records.reserve(folder.records.size());
  for (const auto& [name, path] : folder.records) {
    records.push_back(read_best_config(path));
  }
  std::vector<const Candidates*> undecided;
  for (const auto& [file, candidates] : folder.kernels) {
    const Candidates winners = named_winners(candidates, records);
    keep_only_winners(candidates, winners);
    if (winners.empty() && candidates.size() > 1) {
      undecided.push_back(&candidates);
    }
  }
  std::erase_if(records, [](const BestConfig& record) { return !record.folder.empty(); });
  // With too few records, one kernel could be given another's winner.
  if (records.size() >= undecided.size()) {
    for (const Candidates* candidates : undecided) {
      keep_only_winners(*candidates, likely_winners(*candidates, records));
    }
  }
}

} // namespace

bool is_from_inductor(const Kernel& kernel) {
  constexpr std::size_t k_name_length = 55;  // "c", a hash and ".py"
  constexpr std::size_t k_folder_length = 4; // "/hp/", with the start of that hash
  const std::string_view file = kernel.location ? std::string_view(kernel.location->file) : "";
  if (file.size() < k_folder_length + k_name_length) {
    return false;
  }
  const std::string_view name = file.substr(file.size() - k_name_length);
  const std::string_view folder = file.substr(0, file.size() - k_name_length);
  return name.starts_with('c') && name.ends_with(".py") &&
         folder.ends_with(sprint("/{}/", name.substr(1, 2)));
}

bool is_inductor_trial(const Kernel& kernel, const TritonIr& ir) {
  std::string_view rest = kernel.symbol;
  if (!is_from_inductor(kernel) || !consume(rest, "triton_") || rest.empty() || rest.starts_with("tem_")) {
    return false;
  }
  if (ir.has_named_arguments) {
    return ir.has_template_arguments;
  }
  // Inductor copies the user's own kernels into its files too, whatever their names.
  return std::ranges::count(k_early_templates, rest) > 0 &&
         !contains(python_text_of(kernel), "user_autotune");
}

void mark_inductor_losers(std::vector<TritonEntry>& entries, const std::vector<std::string>& records) {
  for (const auto& [name, folder] : inductor_folders(entries, records)) {
    mark_losers_of(folder);
    for (const auto& [file, candidates] : folder.kernels) {
      mark_too_large(candidates);
    }
  }
}

} // namespace kb
