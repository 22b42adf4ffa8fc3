#include "sys/process.hpp"

#include "sys/child.hpp"
#include "sys/error.hpp"
#include "sys/process_tree.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace kb {

namespace {

constexpr std::size_t k_max_captured = 256 * k_mib;
constexpr int k_poll_milliseconds = 50;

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

/// While it lives, the end of a child and `signals` arrive through a descriptor.
class SignalWatch {
public:
  explicit SignalWatch(std::initializer_list<int> signals) {
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (const int signal : signals) {
      struct sigaction action {};
      if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
        sigaddset(&watched, signal);
      }
    }
    m_descriptor = Descriptor(signalfd(-1, &watched, SFD_CLOEXEC));
    if (fd() < 0) {
      throw Error("cannot watch for signals: {}", std::strerror(errno));
    }
    sigprocmask(SIG_BLOCK, &watched, &m_previous);
  }
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch() { sigprocmask(SIG_SETMASK, &m_previous, nullptr); }

  const sigset_t* previous_mask() const { return &m_previous; }
  int fd() const { return m_descriptor.get(); }
  /// Waits for the next signal.
  signalfd_siginfo take() const {
    signalfd_siginfo info{};
    if (TEMP_FAILURE_RETRY(read(fd(), &info, sizeof info)) != sizeof info) {
      throw Error("cannot read a signal: {}", std::strerror(errno));
    }
    return info;
  }

private:
  sigset_t m_previous{};
  Descriptor m_descriptor;
};

using Sink = std::function<void(std::string_view)>;

/// Hands over one read of the channel, if that has anything at the moment.
bool relay_some(const Channel& channel, const Sink& sink) {
  std::array<char, 65536> buffer;
  pollfd ready{channel.ours.get(), POLLIN, 0};
  const ssize_t got = poll(&ready, 1, 0) == 1 ? read(ready.fd, buffer.data(), buffer.size()) : 0;
  if (got > 0) {
    sink({buffer.data(), static_cast<std::size_t>(got)});
  }
  return got > 0;
}

/// What a child that has ended left in the channel. A daemon that it started may go on writing for hours.
void relay_rest(const Channel& channel, const Sink& sink) {
  for (int round = 0; round < 1024 && relay_some(channel, sink); ++round) {
  }
}

Sink appending_to(std::string& text, const std::string& program) {
  return [&](std::string_view bytes) {
    if (text.append(bytes).size() > k_max_captured) {
      throw Error("{}: it printed more than the limit of {} MiB", program, k_max_captured / k_mib);
    }
  };
}

} // namespace

Exit run_observed(const Argv& argv, const Variables& variables, const Guardian& guardian,
                  const Sink& observe) {
  const Channel channel = open_error_channel();
  const SignalWatch signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT});
  const Child child(argv, {.variables = variables,
                           .errors = channel.theirs.get(),
                           .guardian = &guardian,
                           .signal_mask = signals.previous_mask()});
  std::optional<Exit> exit;
  while (!exit) {
    std::array<pollfd, 2> ready{{{signals.fd(), POLLIN, 0}, {channel.ours.get(), POLLIN, 0}}};
    poll(ready.data(), ready.size(), -1);
    if (ready[0].revents == 0) {
      relay_some(channel, observe);
    } else if (const auto signal = static_cast<int>(signals.take().ssi_signo); signal == SIGCHLD) {
      exit = child.try_wait();
    } else {
      end_process_tree(child.pid(), signal);
      child.wait();
      exit = Exit{.signal = signal};
    }
  }
  relay_rest(channel, observe);
  return *exit;
}

Captured run_captured(const Argv& argv, const fs::path& directory, const Variables& variables,
                      const Guardian* guardian) {
  std::array<Channel, 2> channels{open_pipe(), open_pipe()};
  const Descriptor nothing = open_for_reading("/dev/null");
  const Child child(argv, {.directory = directory,
                           .variables = variables,
                           .input = nothing.get(),
                           .output = channels[0].theirs.get(),
                           .errors = channels[1].theirs.get(),
                           .guardian = guardian});
  Captured result;
  const std::array<Sink, 2> sinks{appending_to(result.output, argv[0]), appending_to(result.errors, argv[0])};
  std::array<pollfd, 2> open{};
  for (std::size_t i = 0; i < channels.size(); ++i) {
    channels[i].theirs = Descriptor();
    open[i] = {channels[i].ours.get(), POLLIN, 0};
  }
  // SIGCHLD cannot wake one thread among several. So while the pipes stay open, we look now and then.
  std::optional<Exit> exit;
  while (!exit) {
    poll(open.data(), open.size(), k_poll_milliseconds);
    for (std::size_t i = 0; i < channels.size(); ++i) {
      if (open[i].revents != 0 && !relay_some(channels[i], sinks[i])) {
        open[i].fd = -1;
      }
    }
    exit = open[0].fd < 0 && open[1].fd < 0 ? child.wait() : child.try_wait();
  }
  relay_rest(channels[0], sinks[0]);
  relay_rest(channels[1], sinks[1]);
  result.exit = *exit;
  return result;
}

ForegroundExit run_in_foreground(const Argv& argv, bool output_to_stderr, const Variables& variables) {
  const SignalWatch signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2});
  const Child child(argv, {.variables = variables,
                           .output = output_to_stderr ? STDERR_FILENO : -1,
                           .signal_mask = signals.previous_mask()});
  int stop_signal = 0;
  std::optional<Exit> exit;
  while (!exit) {
    const signalfd_siginfo info = signals.take();
    const auto signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGCHLD) {
      exit = child.try_wait();
      continue;
    }
    // The terminal's keys reach the child by themselves, and a second Ctrl-C would cut its clean-up short.
    if (info.ssi_code != SI_KERNEL || signal == SIGHUP) {
      kill(child.pid(), signal);
    }
    if (signal != SIGUSR1 && signal != SIGUSR2) {
      stop_signal = signal;
    }
  }
  return {*exit, stop_signal};
}

void become(const Argv& argv) {
  execvp(argv.front().c_str(), pointers_to(argv).data());
  throw Error("{}: cannot run it: {}", argv.front(), std::strerror(errno));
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
  const std::string search_path = environment("PATH");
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
