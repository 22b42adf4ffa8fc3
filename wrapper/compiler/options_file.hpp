#pragma once

#include "sys/process.hpp"

namespace kb {

constexpr int k_max_options_depth = 32;
constexpr std::size_t k_max_options_bytes = 16 * k_mib;

/// The words of an options file. Blanks separate, double quotes group, and a backslash protects the next
/// character, even in quotes. Single quotes are ordinary characters for nvcc (12.0 to 13.2) but group for
/// clang.
Argv split_options(std::string_view text, bool single_quotes = false);

/// The words of NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS. Double quotes group there too, but nvcc keeps them,
/// and a backslash is an ordinary character.
Argv split_flags_variable(std::string_view text);

} // namespace kb
