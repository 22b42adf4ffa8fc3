#include "inputs/triton/autotuning.hpp"

#include "model/triton_launch.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace kb {

namespace {

struct TimedConfig {
  TunedConfig config;
  double time = 0; ///< Infinite if it did not compile or launch.
};

/// The timings for one value of the autotuner's key.
using Contest = std::vector<TimedConfig>;

/// A time is a number, or a list that starts with the median.
double median_time(JsonValue timing) {
  std::optional<double> time = timing.number();
  if (!time) {
    timing.for_each([&](JsonValue quantile) { time = time ? time : quantile.number(); });
  }
  return time.value_or(NAN);
}

Contest read_contest(const fs::path& path) {
  Contest contest;
  read_tuning_record(path, [&](JsonValue root) {
    root["configs_timings"].for_each([&](JsonValue pair) {
      std::vector<JsonValue> parts;
      pair.for_each([&](JsonValue part) { parts.push_back(part); });
      if (parts.size() != 2) {
        throw Error(R"("configs_timings" should hold pairs)");
      }
      contest.push_back({read_tuned_config(parts[0], parts[0]["kwargs"]), median_time(parts[1])});
    });
  });
  return contest;
}

bool has_tile(const TritonEntry& entry, double length) {
  return std::ranges::any_of(entry.kernel->triton->tiles,
                             [&](std::int64_t tile) { return static_cast<double>(tile) == length; });
}

/// Drops each argument that is not seen to be a tile's length in every configuration that ran.
void keep_tile_arguments(Contest& contest, const Candidates& candidates) {
  std::set<std::string> others;
  for (const TimedConfig& timed : contest) {
    for (const auto& argument : timed.config.arguments) {
      const auto shows_it = [&](const TritonEntry* entry) {
        return has_options_of(*entry, timed.config) && has_tile(*entry, argument.second);
      };
      if (std::isfinite(timed.time) && std::ranges::none_of(candidates, shows_it)) {
        others.insert(argument.first);
      }
    }
  }
  for (TimedConfig& timed : contest) {
    std::erase_if(timed.config.arguments,
                  [&](const auto& argument) { return others.contains(argument.first); });
  }
}

/// Whether each configuration that ran has an entry of its own among them. A record names only a function,
/// which another file or architecture may have too.
bool is_contest_of(const Contest& contest, const Candidates& candidates) {
  return std::ranges::all_of(contest, [&](const TimedConfig& timed) {
    const auto looks_alike = [&](const TimedConfig& other) {
      return std::isfinite(other.time) && other.config == timed.config;
    };
    const auto fits = [&](const TritonEntry* entry) { return may_be_built_from(*entry, timed.config); };
    return std::ranges::count_if(contest, looks_alike) <= std::ranges::count_if(candidates, fits);
  });
}

/// After 3.6, a configuration that is the only one left by `prune_configs_by` runs with no record. So one
/// that lost under one key may run under another, unless the source shows that nothing is pruned.
bool may_run_unrecorded(const TritonEntry& entry) {
  std::string_view text = entry.version;
  const Figure major = consume_integer(text);
  const Figure minor = consume(text, ".") ? consume_integer(text) : std::nullopt;
  if (major && std::pair(major, minor) <= std::pair(Figure(3), Figure(6))) {
    return false;
  }
  const std::string source = python_text_of(*entry.kernel);
  return !contains(source, "autotune(") || contains(source, "prune");
}

TunedConfig options_of(const TritonEntry& entry) {
  const TritonFacts& facts = *entry.kernel->triton;
  return {entry.asked_warps, facts.num_stages, facts.num_ctas, entry.max_registers};
}

struct Outcome {
  std::vector<TimedConfig> winners; ///< Of any contest, even one that may be another function's.
  std::vector<TimedConfig> losers;
};

Outcome outcome_of(std::vector<Contest> contests, const Candidates& candidates) {
  Outcome outcome;
  for (Contest& contest : contests) {
    keep_tile_arguments(contest, candidates);
    const bool is_theirs = is_contest_of(contest, candidates);
    for (const TimedConfig& timed : contest) {
      if (std::ranges::none_of(contest, [&](const TimedConfig& other) { return other.time < timed.time; })) {
        outcome.winners.push_back(timed);
      } else if (is_theirs) {
        outcome.losers.push_back(timed);
      }
    }
  }
  return outcome;
}

void mark_losers_among(Candidates candidates, const std::vector<Contest>& contests) {
  const Outcome outcome = outcome_of(contests, candidates);
  const auto is_among = [](const TritonEntry* entry, const std::vector<TimedConfig>& configs) {
    return std::ranges::any_of(
        configs, [&](const TimedConfig& timed) { return may_be_built_from(*entry, timed.config); });
  };
  const bool may_run = may_run_unrecorded(*candidates.front());
  std::erase_if(candidates, [&](const TritonEntry* entry) {
    return is_among(entry, outcome.winners) || !is_among(entry, outcome.losers) ||
           (may_run && triton_launch_failure(*entry->kernel).empty());
  });
  for (TritonEntry* entry : candidates) {
    // With more entries than losers, one is from a launch that no record tells of, and it may be this.
    const auto is_alike = [&](const TritonEntry* other) { return options_of(*other) == options_of(*entry); };
    const auto has_its_options = [&](const TimedConfig& loser) {
      return has_options_of(*entry, loser.config);
    };
    entry->kernel->triton->lost_autotuning =
        std::ranges::count_if(candidates, is_alike) <= std::ranges::count_if(outcome.losers, has_its_options);
  }
}

} // namespace

void read_tuning_record(const fs::path& path, const std::function<void(JsonValue)>& read) {
  constexpr std::size_t k_max_record = 16 * k_mib;
  const JsonDocument document(std::string(MappedFile(path, k_max_record).bytes()), path.native());
  try {
    read(document.root());
  } catch (const Error& error) {
    throw Error("{}: {}; remove this record of autotuning", path.native(), error.what());
  }
}

TunedConfig read_tuned_config(JsonValue options, JsonValue arguments) {
  TunedConfig config{.num_warps = options["num_warps"].count(k_max_figure),
                     .num_stages = options["num_stages"].count(k_max_figure),
                     .num_ctas = options["num_ctas"].count(k_max_figure),
                     .max_registers = options["maxnreg"].count(k_max_figure)};
  arguments.for_each_member([&](std::string_view name, JsonValue value) {
    if (const std::optional<double> number = value.number()) {
      config.arguments.emplace(name, *number);
    }
  });
  return config;
}

bool has_options_of(const TritonEntry& entry, const TunedConfig& config) {
  const TritonFacts& facts = *entry.kernel->triton;
  const auto fits = [](Figure wanted, Figure used) { return !wanted || wanted == used; };
  return fits(config.num_warps, entry.asked_warps) && fits(config.num_stages, facts.num_stages) &&
         fits(config.num_ctas, facts.num_ctas) && fits(config.max_registers, entry.max_registers);
}

bool may_be_built_from(const TritonEntry& entry, const TunedConfig& config) {
  return has_options_of(entry, config) && std::ranges::all_of(config.arguments, [&](const auto& argument) {
           return has_tile(entry, argument.second);
         });
}

void mark_autotune_losers(std::vector<TritonEntry>& entries, const std::vector<std::string>& records) {
  std::map<std::string, std::vector<Contest>> contests; // By function.
  for (const std::string& record : records) {
    const std::string name = fs::path(record).filename();
    if (Contest contest = read_contest(record); !contest.empty()) {
      contests[name.substr(0, name.size() - k_autotune_suffix.size())].push_back(std::move(contest));
    }
  }
  using Function = std::tuple<std::string, std::string_view, std::string_view, std::string_view>;
  std::map<Function, Candidates> functions;
  for (TritonEntry& entry : entries) {
    if (entry.kernel && contests.contains(entry.files.name)) {
      const Kernel& kernel = *entry.kernel;
      functions[{entry.files.name, kernel.source, kernel.arch, kernel.toolkit}].push_back(&entry);
    }
  }
  for (const auto& [function, candidates] : functions) {
    mark_losers_among(candidates, contests.at(std::get<0>(function)));
  }
}

} // namespace kb
