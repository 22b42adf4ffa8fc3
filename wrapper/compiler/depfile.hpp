#pragma once

#include "sys/file.hpp"

#include <vector>

namespace kb {

constexpr std::size_t k_max_depfile_bytes = 64 * k_mib;

/// The prerequisites of the first rule in a compiler's dependency file.
std::vector<std::string> depfile_inputs(std::string_view text);

/// `text` with `files` added to the first rule. Each also gets an empty rule, so that make survives its
/// removal.
std::string depfile_with(std::string_view text, const std::vector<fs::path>& files);

/// A path as make and Ninja read it back; empty if one of them has no way to write it.
std::string depfile_escaped(const fs::path& file);

/// A warning for each of `files` that a depfile cannot name.
std::string depfile_warnings(const std::vector<fs::path>& files);

} // namespace kb
