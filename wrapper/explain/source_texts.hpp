#pragma once

#include "explain/study.hpp"
#include "sys/file.hpp"

namespace kb {

/// Without their line ends.
std::vector<std::string> source_lines(std::string_view text);

/// The files that hold the user's lines of the code.
std::vector<std::string> source_files(const sass::Code& code);

/// Empty if the file cannot be read. A line table may name any file, so only one that is named as C++ or CUDA
/// sources are is ever opened.
std::optional<std::vector<std::string>> read_source(const fs::path& path);

} // namespace kb
