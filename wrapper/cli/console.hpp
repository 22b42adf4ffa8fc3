#pragma once

#include "report/terminal_text.hpp"
#include "sys/parallel.hpp"
#include "sys/text.hpp"

#include <chrono>

namespace kb {

/// A reader that has gone away is no error; a full disk is.
void print(std::string_view text);
void print_error(std::string_view text);

/// The width and colours for what goes to that descriptor, going by NO_COLOR, CLICOLOR_FORCE, TERM and
/// COLUMNS.
Terminal terminal_of(int fd);

/// A bar on standard error, if that is a terminal and the work turns out to be long. It is erased at the end.
class ProgressBar {
public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Empty where no bar would show.
  Progress callback();

private:
  std::string m_label;
  std::chrono::steady_clock::time_point m_next_draw;
  bool m_drawn = false;
};

} // namespace kb
