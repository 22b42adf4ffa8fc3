#pragma once

#include "baseline/row.hpp"
#include "sys/file.hpp"

// The lock file. docs/formats.md has its grammar.

namespace kb {

constexpr std::int64_t k_baseline_version = 3;
constexpr std::size_t k_max_baseline_bytes = 512 * k_mib;

/// Refuses a file with conflict markers, a later version or no end. Returns its version, or zero if it is
/// empty.
std::int64_t require_readable(std::string_view text, std::string_view name);
/// With `mend`, conflict markers are not an error: the rows of both sides are kept.
Baseline parse_baseline(std::string_view text, std::string_view name, bool mend = false);
/// The rows of those sources in a readable file. The others are not parsed, as a compile seldom needs them.
Baseline parse_blocks(std::string_view text, std::string_view name, const std::set<std::string>& sources);
/// The rows on which both sides of a conflict agree.
Baseline undisputed_rows(std::string_view text, std::string_view name);
/// To be held from reading the lock file until it is written, so that two commands lose none of each other's
/// rows.
FolderLock lock_baseline(const fs::path& path);

Baseline read_baseline(const fs::path& path);
std::string baseline_text(Baseline rows);

} // namespace kb
