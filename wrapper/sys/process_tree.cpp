#include "sys/process_tree.hpp"

#include "sys/error.hpp"
#include "sys/file.hpp"

#include <unistd.h>

#include <csignal>
#include <map>
#include <set>

namespace kb {

namespace {

struct LiveProcess {
  pid_t parent = 0;
  pid_t session = 0;
};

std::map<pid_t, LiveProcess> live_processes() {
  std::map<pid_t, LiveProcess> processes;
  std::error_code error;
  for (fs::directory_iterator it("/proc", error), end; !error && it != end; it.increment(error)) {
    const auto pid = parse_integer(it->path().filename().native());
    try {
      // "PID (NAME) STATE PARENT GROUP SESSION ..."; the name may hold anything.
      const std::string stat = pid ? read_file(it->path() / "stat", k_mib) : "";
      const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
      if (pid && fields.size() > 3 && fields[0] != "Z") {
        processes[static_cast<pid_t>(*pid)] = {static_cast<pid_t>(parse_integer(fields[1]).value_or(0)),
                                               static_cast<pid_t>(parse_integer(fields[3]).value_or(0))};
      }
    } catch (const Error&) {
      continue; // It ended while we looked.
    }
  }
  return processes;
}

/// Stops the members and their descendants, so that none can fork or be orphaned unseen, then signals them
/// all.
void signal_tree(std::set<pid_t>& members, int signal) {
  for (std::size_t known = 0; known != members.size();) {
    known = members.size();
    for (const pid_t pid : members) {
      kill(pid, SIGSTOP);
    }
    const auto processes = live_processes();
    for (const auto& [pid, process] : processes) {
      // A child in a session of its own is a daemon, such as the sccache server, that other compiles share.
      const auto parent = processes.find(process.parent);
      if (members.contains(process.parent) && parent != processes.end() &&
          parent->second.session == process.session) {
        members.insert(pid);
      }
    }
  }
  for (const int step : {signal, SIGCONT}) {
    for (const pid_t pid : members) {
      kill(pid, step);
    }
  }
}

} // namespace

void end_process_tree(pid_t root, int signal) {
  std::set<pid_t> members{root};
  for (const int step : {signal, SIGKILL}) {
    signal_tree(members, step);
    for (int attempt = 0; attempt < 200; ++attempt) {
      const auto processes = live_processes();
      std::erase_if(members, [&](pid_t pid) { return !processes.contains(pid); });
      if (members.empty()) {
        return;
      }
      usleep(10'000);
    }
  }
}

} // namespace kb
