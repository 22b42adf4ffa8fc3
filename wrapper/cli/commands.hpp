#pragma once

#include "budget/verdict.hpp"
#include "cli/options.hpp"

namespace kb {

constexpr int k_within_budget = 0;
constexpr int k_violation = 1;
constexpr int k_could_not_tell = 2;

int exit_status(Outcome outcome);

constexpr std::size_t k_many = SIZE_MAX;

/// One command. Each is defined in the file of its name under commands/, and listed in commands.cpp.
struct Command {
  std::string_view name;
  std::string_view operands;
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  std::string_view options; ///< Long names, separated by blanks.
  std::string_view summary; ///< Empty if it is not for people.
  std::string_view examples;
  int (*run)(const Options&) = nullptr;            ///< Returns the exit status, or throws an Error.
  std::vector<std::string> (*formats)() = nullptr; ///< The values of its --format, "table" first.
  /// Only if its operands are a command line, whose options are not ours: what --help says of that.
  std::string_view command_help;
  /// Only if it can time a command line that follows "--": what --help says of that.
  std::string_view timing_help;

  bool takes_command() const { return !command_help.empty(); }
};

/// All of the program; `argv` starts with its own name.
int run_command_line(const Argv& argv);

int run_wrap(const Options& options, const Argv& command);
/// `command` starts with "nvcc", for which the real one is found.
int run_drop_in(const Argv& command);

} // namespace kb
