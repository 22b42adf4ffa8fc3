#include "sys/process.hpp"

#include "sys/error.hpp"
#include "sys/process_tree.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace kb {

namespace {

struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

Channel open_pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) {
    throw Error("cannot create a pipe: {}", std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Compilers colour their diagnostics only for a terminal, so a terminal is relayed through another.
Channel open_error_channel() {
  termios settings{};
  winsize size{};
  int ours = -1;
  int theirs = -1;
  if (tcgetattr(STDERR_FILENO, &settings) != 0) {
    return open_pipe();
  }
  settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  if (openpty(&ours, &theirs, nullptr, &settings, &size) != 0) {
    return open_pipe();
  }
  fcntl(ours, F_SETFD, FD_CLOEXEC);
  fcntl(theirs, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ours), Descriptor(theirs)};
}

/// While it lives, the end of a child and the signals that ask us to stop arrive through a descriptor.
class SignalWatch {
public:
  SignalWatch() {
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
      struct sigaction action {};
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
        sigaddset(&watched, signal);
      }
    }
    sigprocmask(SIG_BLOCK, &watched, &m_previous);
    m_descriptor = Descriptor(signalfd(-1, &watched, SFD_CLOEXEC));
  }
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch() { restore(); }

  void restore() const { sigprocmask(SIG_SETMASK, &m_previous, nullptr); }
  int fd() const { return m_descriptor.get(); }
  int take() const {
    signalfd_siginfo info{};
    return read(fd(), &info, sizeof info) == sizeof info ? static_cast<int>(info.ssi_signo) : SIGCHLD;
  }

private:
  sigset_t m_previous{};
  Descriptor m_descriptor;
};

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) {
    pointers.push_back(const_cast<char*>(string.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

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

Error cannot_run(const Argv& argv, int code) {
  return Error("{}: cannot run it: {}", argv.front(), std::strerror(code));
}

/// This is posix_spawn with a step of our own, so that the guardian hears of the child before it can write
/// anything. `before_exec` runs while the child still shares our memory, so it may only make system calls.
pid_t spawn(const Argv& argv, const Variables& variables, const std::function<void()>& before_exec) {
  const std::vector<std::string> entries = environment_with(variables);
  const std::vector<char*> entry_pointers = pointers_to(entries);
  const std::vector<char*> word_pointers = pointers_to(argv);
  // If our parent ignores SIGCHLD, we would inherit that and never learn how the child ended.
  std::signal(SIGCHLD, SIG_DFL);
  volatile int failure = 0;
  // NOLINTBEGIN(*vfork,*Vfork,*unsafe-functions)
  const pid_t child = vfork();
  if (child == 0) {
    before_exec();
    execve(word_pointers[0], word_pointers.data(), entry_pointers.data());
    failure = errno;
    _exit(127);
  }
  // NOLINTEND(*vfork,*Vfork,*unsafe-functions)
  if (child < 0) {
    throw cannot_run(argv, errno);
  }
  if (failure != 0) {
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    throw cannot_run(argv, failure);
  }
  return child;
}

Exit decode(int status) {
  return WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)} : Exit{.code = WEXITSTATUS(status)};
}

} // namespace

Exit run_observed(const Argv& argv, const Variables& variables, const Guardian& guardian,
                  const std::function<void(std::string_view)>& observe) {
  const Channel channel = open_error_channel();
  const SignalWatch signals;
  const pid_t pid = spawn(argv, variables, [&] {
    guardian.watch(getpid());
    dup2(channel.theirs.get(), STDERR_FILENO);
    signals.restore();
  });
  fcntl(channel.ours.get(), F_SETFL, O_NONBLOCK);
  std::array<char, 65536> buffer;
  const auto relay = [&] {
    const ssize_t got = read(channel.ours.get(), buffer.data(), buffer.size());
    if (got > 0) {
      observe({buffer.data(), static_cast<std::size_t>(got)});
    }
    return got > 0;
  };
  // The child's end decides, not the channel's: a daemon that it started may hold the channel for hours.
  int status = 0;
  int stop_signal = 0;
  for (bool ended = false; !ended;) {
    std::array<pollfd, 2> ready{{{signals.fd(), POLLIN, 0}, {channel.ours.get(), POLLIN, 0}}};
    poll(ready.data(), ready.size(), -1);
    if (ready[0].revents == 0) {
      relay();
      continue;
    }
    if (const int signal = signals.take(); signal != SIGCHLD) {
      stop_signal = signal;
      end_process_tree(pid, signal);
    }
    ended = waitpid(pid, &status, stop_signal == 0 ? WNOHANG : 0) == pid;
  }
  guardian.forget(pid);
  for (int round = 0; round < 1024 && relay(); ++round) {
  }
  return stop_signal == 0 ? decode(status) : Exit{.signal = stop_signal};
}

Captured run_captured(const Argv& argv, const fs::path& directory, const Variables& variables,
                      const Guardian* guardian) {
  Channel channel = open_pipe();
  const Descriptor nothing = open_for_reading("/dev/null");

  const pid_t pid = spawn(argv, variables, [&] {
    if (guardian != nullptr) {
      guardian->watch(getpid());
    }
    dup2(nothing.get(), STDIN_FILENO);
    dup2(channel.theirs.get(), STDOUT_FILENO);
    dup2(channel.theirs.get(), STDERR_FILENO);
    if (!directory.empty() && chdir(directory.c_str()) != 0) {
      _exit(127);
    }
  });
  channel.theirs = Descriptor();
  Captured result;
  read_rest(channel.ours.get(), result.output, 256 * k_mib, argv.front());
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  if (guardian != nullptr) {
    guardian->forget(pid);
  }
  result.exit = decode(status);
  return result;
}

void become(const Argv& argv) {
  execvp(argv.front().c_str(), pointers_to(argv).data());
  throw cannot_run(argv, errno);
}

void die_by(int signal) {
  const rlimit no_core{0, 0}; // Ours would overwrite the compiler's.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  raise(signal);
  _exit(128 + signal);
}

std::vector<fs::path> find_programs(std::string_view name) {
  return find_programs(name, environment("PATH"));
}

std::vector<fs::path> find_programs(std::string_view name, std::string_view search_path) {
  std::vector<fs::path> found;
  const auto consider = [&](const fs::path& path) {
    if (access(path.c_str(), X_OK) == 0 && is_file(path)) {
      found.push_back(path);
    }
  };
  if (contains(name, "/")) {
    consider(name);
    return found;
  }
  for (const std::string_view directory : split(search_path, ':')) {
    consider(fs::path(directory) / name);
  }
  return found;
}

fs::path own_executable() {
  return fs::read_symlink("/proc/self/exe");
}

std::string command_text(const Argv& argv) {
  Argv words;
  for (const std::string& word : argv) {
    words.push_back(shell_quote(word));
  }
  return join(words, " ");
}

} // namespace kb
