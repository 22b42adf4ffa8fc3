#include "sys/foreground.hpp"

#include "sys/error.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace kb {

namespace {

/// Holds back the end of a child, and the signals for it, until next() asks.
class HeldSignals {
public:
  HeldSignals() {
    std::signal(SIGCHLD, SIG_DFL); // If it were ignored, we would never learn how the child ended.
    sigemptyset(&m_held);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
      struct sigaction action {};
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
        sigaddset(&m_held, signal);
      }
    }
    sigprocmask(SIG_BLOCK, &m_held, &m_previous);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &m_previous, nullptr); }

  const sigset_t& previous() const { return m_previous; }
  siginfo_t next() const {
    siginfo_t info{};
    TEMP_FAILURE_RETRY(sigwaitinfo(&m_held, &info));
    return info;
  }

private:
  sigset_t m_held{};
  sigset_t m_previous{};
};

pid_t start_in_foreground(Argv argv, const sigset_t& mask, bool output_to_stderr) {
  std::vector<char*> words;
  for (std::string& word : argv) {
    words.push_back(word.data());
  }
  words.push_back(nullptr);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output_to_stderr) {
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  }
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, words[0], &actions, &attributes, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw Error("{}: cannot run it: {}", printable(argv[0]), std::strerror(error));
  }
  return pid;
}

} // namespace

Exit run_in_foreground(const Argv& argv, bool output_to_stderr) {
  const HeldSignals signals;
  const pid_t child = start_in_foreground(argv, signals.previous(), output_to_stderr);
  int status = 0;
  int stop_signal = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    const siginfo_t info = signals.next();
    const int signal = info.si_signo;
    // The terminal's keys reach the child by themselves, and a second Ctrl-C would cut its clean-up short.
    const bool is_from_keyboard = info.si_code == SI_KERNEL && signal != SIGHUP;
    if (signal != SIGCHLD && !is_from_keyboard) {
      kill(child, signal);
    }
    if (signal != SIGCHLD && signal != SIGUSR1 && signal != SIGUSR2) {
      stop_signal = signal;
    }
  }
  if (stop_signal != 0) {
    return {.signal = stop_signal};
  }
  return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
}

} // namespace kb
