#pragma once

#include "inputs/triton/entry.hpp"
#include "sys/json.hpp"

#include <map>

// An autotuner compiles many candidates and runs one. Its record names configurations, not entries of the
// cache, so an entry counts as a loser only if it cannot be the winner, nor have come from another launch.

namespace kb {

constexpr std::string_view k_autotune_suffix = ".autotune.json";

/// Entries that have a kernel.
using Candidates = std::vector<TritonEntry*>;

/// A triton.Config.
struct TunedConfig {
  Figure num_warps;
  Figure num_stages;
  Figure num_ctas;
  Figure max_registers;
  std::map<std::string, double> arguments; ///< The tl.constexpr arguments that are numbers.

  bool operator==(const TunedConfig&) const = default;
};

/// Gives the file's JSON to `read`, and names the file in any Error.
void read_tuning_record(const fs::path& path, const std::function<void(JsonValue)>& read);
TunedConfig read_tuned_config(JsonValue options, JsonValue arguments);

bool has_options_of(const TritonEntry& entry, const TunedConfig& config);
/// The same, and each of the arguments is the length of one of its tiles.
bool may_be_built_from(const TritonEntry& entry, const TunedConfig& config);

/// Marks the candidates that lost under @triton.autotune. `records` are files named NAME.autotune.json.
void mark_autotune_losers(std::vector<TritonEntry>& entries, const std::vector<std::string>& records);

} // namespace kb
