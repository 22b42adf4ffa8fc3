#pragma once

#include "sys/file.hpp"
#include "sys/guardian.hpp"

#include <functional>
#include <map>
#include <vector>

namespace kb {

/// A program's name or path, then its arguments. No shell ever sees it.
using Argv = std::vector<std::string>;

/// Additions to our environment; an empty value removes a variable.
using Variables = std::map<std::string, std::string>;

/// How a process ended.
struct Exit {
  int code = 0;
  int signal = 0; ///< Not zero if a signal ended it.

  bool ok() const { return code == 0 && signal == 0; }
};

/// Runs a program with our standard input, standard output and other descriptors (make's jobserver), and
/// hands over its standard error as it comes. That is a terminal for the program if it is one for us. If we
/// are told to stop, the program and its children are ended and the result is that signal.
Exit run_observed(const Argv& argv, const Variables& variables, const Guardian& guardian,
                  const std::function<void(std::string_view)>& observe);

struct Captured {
  Exit exit;
  std::string output;
  std::string errors;

  /// Both streams, for a program that may say what we look for on either.
  std::string both() const { return output + errors; }
};

/// Runs a program with no input, until it ends, whoever still holds its streams. May be called from several
/// threads.
Captured run_captured(const Argv& argv, const fs::path& directory = {}, const Variables& variables = {},
                      const Guardian* guardian = nullptr);

struct ForegroundExit {
  Exit exit;
  int stop_signal = 0; ///< Not zero if one asked us to stop, whatever the program made of it.
};

/// Runs a program as a shell would, on our terminal, and waits for as long as it takes. A signal that is sent
/// to us alone is passed on.
ForegroundExit run_in_foreground(const Argv& argv, bool output_to_stderr, const Variables& variables = {});

/// Replaces this process with the program.
[[noreturn]] void become(const Argv& argv);
/// Ends this process by `signal`, so that its parent sees what it would have seen of the compiler.
[[noreturn]] void die_by(int signal);

/// Every executable of that name on PATH, in order; just `name` itself if it is an executable's path.
std::vector<fs::path> find_programs(std::string_view name);
fs::path own_executable();
/// The command as a shell would need it.
std::string command_text(const Argv& argv);
} // namespace kb
