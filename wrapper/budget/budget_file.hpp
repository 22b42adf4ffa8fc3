#pragma once

#include "budget/budget.hpp"

namespace kb {

constexpr std::size_t k_max_budget_bytes = 4 * k_mib;
constexpr std::string_view k_budget_name = "kernel-budget.toml";
constexpr std::string_view k_baseline_name = "kernel-budget.lock";

/// Anything wrong is an Error with file, line and remedy. `path` is absolute.
Budget parse_budget(std::string_view text, const fs::path& path);
Budget read_budget(const fs::path& path);

/// "4096" or "32 KiB", in bytes.
Figure parse_size(std::string_view text);

/// The nearest kernel-budget.toml in or above `folder`; empty if there is none.
fs::path find_budget_above(fs::path folder);

/// The keys of each table, which the JSON Schema must agree with.
std::vector<std::string_view> top_level_keys();
std::vector<std::string_view> defaults_keys();
std::vector<std::string_view> rule_keys();
std::vector<std::string_view> baseline_keys();

} // namespace kb
