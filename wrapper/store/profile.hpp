#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"
#include "sys/json.hpp"

// A profile is a folder with one JSON file and the cubins that it names. docs/formats.md describes it.

namespace kb {

constexpr std::string_view k_profile_file = "profile.json";
constexpr std::size_t k_max_profile_bytes = 256 * k_mib;

/// Whether the folder is a profile, finished or not.
bool is_profile(const fs::path& folder);

std::string profile_text(const Run& run);
/// Anything wrong with it is an Error that starts with `name`.
Run parse_profile(std::string text, std::string_view name);

/// A finished profile's file, or else what its processes have written so far. A file of the same name in
/// `preferred` stands in for a process's.
Run read_profile(const fs::path& folder, const fs::path& preferred = {});

fs::path cubin_in_profile(const fs::path& folder, std::string_view hash);

/// These are for the members of an open object, and JSON reports use them too.
void write_launch_keys(JsonWriter& json, const KernelLaunch& launch);
void write_launches(JsonWriter& json, const TimedLaunches& launches);
TimedLaunches read_launches(const JsonValue& object);
void write_run(JsonWriter& json, const Run& run);
Run read_run(const JsonValue& object);

} // namespace kb
