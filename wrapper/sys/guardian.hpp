#pragma once

#include "sys/file.hpp"

#include <sys/types.h>

#include <functional>
#include <mutex>

namespace kb {

/// Held around every fork. Boost.Process waits on a pipe until its child has started, and would wait for ever
/// if another thread's child inherited that pipe.
std::mutex& fork_mutex();

/// Keeps unfinished work from outliving us. Unless dismissed, it ends the compilers and calls `clean_up`,
/// which must not throw. It is a process in a group of its own, so that it acts even after a SIGKILL.
class Guardian {
public:
  explicit Guardian(const std::function<void()>& clean_up);
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;
  /// Waits for the clean-up, if there is one.
  ~Guardian();

  /// Names a running compiler. Safe to call from any thread, and between fork and exec.
  void watch(pid_t compiler) const;
  /// That compiler has ended.
  void forget(pid_t compiler) const;
  /// There is nothing to clean up.
  void dismiss() const;

private:
  void send(pid_t message) const;

  Descriptor m_pipe;
  pid_t m_pid = -1;
};

} // namespace kb
