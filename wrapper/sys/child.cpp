#include "sys/child.hpp"

#include "sys/error.hpp"
#include "sys/log.hpp"

#include <boost/version.hpp>
// Only the v1 interface spans Boost 1.74 to today. Its headers moved in 1.86.
#if BOOST_VERSION >= 108600
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
namespace bp = boost::process::v1;
#else
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
namespace bp = boost::process;
#endif

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace kb {

namespace {

std::vector<std::string> environment_with(const Variables& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : variables) {
    if (!value.empty()) {
      entries.push_back(sprint("{}={}", name, value));
    }
  }
  return entries;
}

/// Applies a ChildSetup. The two on_exec steps run in the child, after the fork.
// NOLINTBEGIN(*shadowing*): Boost.Process's handler interface
struct SetupHandler : bp::extend::handler {
  const ChildSetup* setup = nullptr;
  char** environment = nullptr;

  template <class Executor>
  void on_setup(Executor& executor) const {
    executor.env = environment;
  }

  template <class Executor>
  void on_exec_setup(Executor& executor) const {
    if (!setup->directory.empty() && chdir(setup->directory.c_str()) != 0) {
      executor.set_error(bp::extend::get_last_error(), "chdir");
      _exit(EXIT_FAILURE);
    }
    if (setup->guardian != nullptr) {
      setup->guardian->watch(getpid());
    }
    int stream = STDIN_FILENO;
    for (const int descriptor : {setup->input, setup->output, setup->errors}) {
      if (descriptor >= 0) {
        dup2(descriptor, stream);
      }
      ++stream;
    }
    if (setup->signal_mask != nullptr) {
      sigprocmask(SIG_SETMASK, setup->signal_mask, nullptr);
    }
  }

  template <class Executor>
  void on_exec_error(Executor&, const std::error_code&) const {
    if (setup->guardian != nullptr) {
      setup->guardian->forget(getpid());
    }
  }
};
// NOLINTEND(*shadowing*)

pid_t launch(const std::string& program, const Argv& arguments, const ChildSetup& setup) {
  const std::vector<std::string> entries = environment_with(setup.variables);
  std::vector<char*> pointers = pointers_to(entries);
  const std::scoped_lock lock(fork_mutex());
  bp::child child(bp::exe = program, bp::args = arguments, SetupHandler{{}, &setup, pointers.data()});
  child.detach();
  return child.id();
}

pid_t launch_as_shell_would(const std::string& program, Argv arguments, const ChildSetup& setup) {
  try {
    return launch(program, arguments, setup);
  } catch (const std::system_error& error) {
    if (error.code().value() != ENOEXEC) {
      throw;
    }
  }
  arguments.insert(arguments.begin(), program);
  return launch("/bin/sh", arguments, setup);
}

} // namespace

Child::Child(const Argv& argv, const ChildSetup& setup) : m_guardian(setup.guardian) {
  const std::string& name = argv.front();
  const std::vector<fs::path> programs =
      contains(name, "/") ? std::vector<fs::path>{name} : find_programs(name);
  const std::string place = setup.directory.empty() ? "" : " in " + setup.directory.native();
  if (programs.empty()) {
    throw Error("{}: cannot run it: {}", printable(name), std::strerror(ENOENT));
  }
  // If our parent ignores SIGCHLD, we would inherit that and never learn how the child ended.
  std::signal(SIGCHLD, SIG_DFL);
  try {
    m_pid = launch_as_shell_would(programs.front(), {argv.begin() + 1, argv.end()}, setup);
  } catch (const std::system_error& error) {
    throw Error("{}: cannot run it{}: {}", printable(name), printable(place), error.code().message());
  }
  log_debug(sprint("process {} is {}{}", m_pid, command_text(argv), place));
}

std::optional<Exit> Child::try_wait() const {
  return reap(WNOHANG);
}

Exit Child::wait() const {
  return reap(0).value_or(Exit{});
}

// Boost's own exit code is the same for a signal and for an exit status of that number.
std::optional<Exit> Child::reap(int options) const {
  int status = 0;
  const auto reaped = TEMP_FAILURE_RETRY(waitpid(m_pid, &status, options));
  if (reaped < 0) {
    throw Error("cannot wait for process {}: {}", m_pid, std::strerror(errno));
  }
  if (reaped == 0) {
    return std::nullopt;
  }
  if (m_guardian != nullptr) {
    m_guardian->forget(m_pid);
  }
  const Exit exit =
      WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
  log_debug(sprint("process {} ended with status {}, signal {}", m_pid, exit.code, exit.signal));
  return exit;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) {
    pointers.push_back(const_cast<char*>(string.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

} // namespace kb
