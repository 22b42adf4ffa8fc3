#include "sys/guardian.hpp"

#include "sys/error.hpp"
#include "sys/process_tree.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <set>

namespace kb {

namespace {

/// A message is this, a process to watch, or the negative of one to forget.
constexpr pid_t k_dismissed = 0;

/// Our ends of the pipes to all guardians, under fork_mutex(). A guardian that kept another's open would hold
/// up that one's clean-up until its own.
std::set<int>& guardian_pipes() {
  static std::set<int> pipes;
  return pipes;
}

[[noreturn]] void stand_guard(int pipe, const std::function<void()>& clean_up) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  std::set<pid_t> compilers;
  pid_t message = 0;
  while (read(pipe, &message, sizeof message) == sizeof message) {
    if (message == k_dismissed) {
      _exit(0);
    }
    if (message > 0) {
      compilers.insert(message);
    } else {
      compilers.erase(-message);
    }
  }
  for (const pid_t compiler : compilers) {
    end_process_tree(compiler, SIGKILL);
  }
  clean_up();
  _exit(0);
}

} // namespace

std::mutex& fork_mutex() {
  static std::mutex mutex;
  return mutex;
}

Guardian::Guardian(const std::function<void()>& clean_up) {
  const std::scoped_lock lock(fork_mutex());
  int ends[2] = {-1, -1};
  m_pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (m_pid < 0) {
    throw Error("cannot start a process: {}", std::strerror(errno));
  }
  guardian_pipes().insert(ends[1]);
  if (m_pid == 0) {
    std::ranges::for_each(guardian_pipes(), close);
    stand_guard(ends[0], clean_up);
  }
  setpgid(m_pid, m_pid);
  close(ends[0]);
  m_pipe = Descriptor(ends[1]);
}

Guardian::~Guardian() {
  {
    const std::scoped_lock lock(fork_mutex());
    guardian_pipes().erase(m_pipe.get());
    m_pipe = Descriptor();
  }
  TEMP_FAILURE_RETRY(waitpid(m_pid, nullptr, 0));
}

void Guardian::watch(pid_t compiler) const {
  send(compiler);
}

void Guardian::forget(pid_t compiler) const {
  send(-compiler);
}

void Guardian::dismiss() const {
  send(k_dismissed);
}

void Guardian::send(pid_t message) const {
  write_all(m_pipe.get(), {reinterpret_cast<const char*>(&message), sizeof message});
}

} // namespace kb
