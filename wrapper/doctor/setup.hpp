#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"

namespace kb {

/// The wrong set-ups in a build directory, each with its remedy. `measurements` are the directory's.
std::vector<std::string> setup_problems(const fs::path& build, const Measurements& measurements);

/// The value of a variable in the directory's CMakeCache.txt; empty if there is none.
std::string cmake_cache_value(const fs::path& build, std::string_view name);

} // namespace kb
