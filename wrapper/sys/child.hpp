#pragma once

#include "sys/process.hpp"

#include <csignal>

// The one place where a program is started, and where its end is decoded.

namespace kb {

/// How to start a program. It inherits all else, such as make's jobserver.
struct ChildSetup {
  fs::path directory;
  Variables variables;
  int input = -1; ///< Descriptors for its standard streams; -1 leaves it ours.
  int output = -1;
  int errors = -1;
  const Guardian* guardian = nullptr;    ///< Hears of the program before it can write anything.
  const sigset_t* signal_mask = nullptr; ///< For a caller that has blocked signals of its own.
};

class Child {
public:
  /// As a shell does, it looks for the program on PATH, and gives a file with no `#!` line to /bin/sh.
  Child(const Argv& argv, const ChildSetup& setup);

  pid_t pid() const { return m_pid; }
  /// Empty while it runs. Once this or wait() has given its end, neither may be called again.
  std::optional<Exit> try_wait() const;
  Exit wait() const;

private:
  std::optional<Exit> reap(int options) const;

  const Guardian* m_guardian;
  pid_t m_pid = -1;
};

/// The strings as exec takes them.
std::vector<char*> pointers_to(const std::vector<std::string>& strings);

} // namespace kb
