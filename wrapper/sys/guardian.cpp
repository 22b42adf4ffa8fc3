#include "sys/guardian.hpp"

#include "sys/error.hpp"
#include "sys/process_tree.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace kb {

namespace {

constexpr pid_t k_dismissed = -1;

[[noreturn]] void stand_guard(int pipe, const std::function<void()>& clean_up) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  pid_t compiler = 0;
  while (read(pipe, &compiler, sizeof compiler) == sizeof compiler) {
    if (compiler == k_dismissed) {
      _exit(0);
    }
  }
  if (compiler > 0) {
    end_process_tree(compiler, SIGKILL);
  }
  clean_up();
  _exit(0);
}

} // namespace

Guardian::Guardian(const std::function<void()>& clean_up) {
  int ends[2] = {-1, -1};
  m_pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (m_pid < 0) {
    throw Error("cannot start a process: {}", std::strerror(errno));
  }
  if (m_pid == 0) {
    close(ends[1]);
    stand_guard(ends[0], clean_up);
  }
  setpgid(m_pid, m_pid);
  close(ends[0]);
  m_pipe = Descriptor(ends[1]);
}

Guardian::~Guardian() {
  m_pipe = Descriptor();
  TEMP_FAILURE_RETRY(waitpid(m_pid, nullptr, 0));
}

void Guardian::watch(pid_t compiler) const {
  write_all(m_pipe.get(), {reinterpret_cast<const char*>(&compiler), sizeof compiler});
}

void Guardian::dismiss() const {
  watch(k_dismissed);
}

} // namespace kb
