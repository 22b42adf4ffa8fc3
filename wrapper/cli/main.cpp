#include "cli/commands.hpp"
#include "cli/console.hpp"

#include <csignal>

namespace {

/// A closed pipe or a file-size limit should be an error that we handle, not our death. Unlike an ignored
/// signal, a caught one is back at its default in the compiler.
void survive(int signal) {
  if (std::signal(signal, [](int) {}) == SIG_IGN) {
    std::signal(signal, SIG_IGN);
  }
}

} // namespace

int main(int argc, char** argv) {
  survive(SIGPIPE);
  survive(SIGXFSZ);
  try {
    return kb::run_command_line({argv, argv + argc});
  } catch (const std::bad_alloc&) {
    kb::print_error("kernel-budget: error: out of memory\n");
  } catch (const std::exception& error) {
    kb::print_error(kb::sprint("kernel-budget: error: {}\n", kb::printable_lines(error.what())));
  }
  return kb::k_could_not_tell;
}
