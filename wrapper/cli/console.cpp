#include "cli/console.hpp"

#include "sys/error.hpp"
#include "sys/file.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace kb {

namespace {

bool is_capable_terminal(int fd) {
  return isatty(fd) != 0 && environment("TERM") != "dumb";
}

} // namespace

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

void print_error(std::string_view text) {
  write_all(STDERR_FILENO, text);
}

Terminal terminal_of(int fd) {
  Terminal terminal;
  winsize size{};
  const std::int64_t measured = ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
  if (const std::int64_t width = parse_integer(environment("COLUMNS")).value_or(measured); width > 0) {
    terminal.width = static_cast<std::size_t>(std::clamp<std::int64_t>(width, 20, 10000));
  }
  const std::string forced = environment("CLICOLOR_FORCE");
  terminal.colour =
      environment("NO_COLOR").empty() && (is_capable_terminal(fd) || (!forced.empty() && forced != "0"));
  return terminal;
}

ProgressBar::ProgressBar(std::string label)
    : m_label(std::move(label)),
      m_next_draw(std::chrono::steady_clock::now() + std::chrono::milliseconds(150)) {}

ProgressBar::~ProgressBar() {
  if (m_drawn) {
    print_error("\r\x1b[K");
  }
}

Progress ProgressBar::callback() {
  if (!is_capable_terminal(STDERR_FILENO)) {
    return {};
  }
  return [this](std::size_t done, std::size_t total) {
    constexpr std::size_t k_cells = 24;
    if (const auto time = std::chrono::steady_clock::now(); time >= m_next_draw && total > 0) {
      const std::size_t filled = k_cells * done / total;
      print_error(sprint("\r{} [{}{}] {}%\x1b[K", m_label, std::string(filled, '#'),
                         std::string(k_cells - filled, '.'), 100 * done / total));
      m_next_draw = time + std::chrono::milliseconds(80);
      m_drawn = true;
    }
  };
}

} // namespace kb
