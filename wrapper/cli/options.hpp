#pragma once

#include "model/kernel.hpp"
#include "sys/process.hpp"

#include <span>

namespace kb {

/// Our own options, for any command; never the compiler's.
struct Options {
  std::optional<std::string> budget;
  std::optional<std::string> mode;
  std::optional<std::string> variant;
  std::optional<std::string> format;
  std::optional<std::string> output;
  std::optional<std::string> kernel;
  std::optional<std::string> arch;
  std::optional<std::string> sort;
  std::optional<std::string> caps;
  std::optional<std::string> against;
  std::optional<std::string> source;
  std::optional<std::string> good;
  std::optional<std::string> bad;
  std::optional<std::string> metric;
  std::optional<std::string> build;
  std::optional<std::string> cache;
  std::optional<std::string> range;
  std::optional<std::string> skip_range;
  std::optional<std::string> cupti;
  std::optional<std::string> rev;
  std::optional<std::string> reports;
  std::optional<std::string> cmake_build;  ///< From the CMake module: the build directory,
  std::optional<std::string> cmake_target; ///< and "TARGET/CONFIGURATION".
  Figure block_size;
  Figure dynamic_shared_memory;
  std::optional<double> threshold;  ///< A share.
  std::optional<double> time_limit; ///< In seconds.
  bool partial = false;
  bool quick = false;
  bool verbose = false;
  bool no_lines = false;
  bool strict = false;
  bool hazards = false;
  bool code = false;
  bool embed_source = false;
  bool bytes_alone = false; ///< Read a binary without its record; `diff` sets it.
  bool help = false;
  std::vector<std::string> operands;
  Argv command; ///< The one to time.
};

/// Reads `words` into `options`. `allowed` are long names, separated by blanks; --help is always allowed.
void parse_options(const Argv& words, std::string_view allowed, Options& options);

/// The lines of --help for those options. `formats` are those that the command has besides the table.
std::string describe_options(std::string_view allowed, std::string_view formats = "");

/// The number of words before the first one that is neither an option of ours nor its value.
std::size_t count_leading_options(std::span<const std::string> words);

} // namespace kb
