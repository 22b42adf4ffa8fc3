#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace kb {

/// Cuts a stream of bytes into lines, holding no more than one line at a time.
class LineSplitter {
public:
  /// `line` keeps its newline. `whole` is false for each piece of a line that was flushed or was too long.
  using Handler = std::function<void(std::string_view line, bool whole)>;

  LineSplitter(std::size_t max_line, Handler handler) : m_max_line(max_line), m_handler(std::move(handler)) {}

  void feed(std::string_view bytes);
  /// The start of a line whose newline has not come yet.
  std::string_view pending() const { return m_pending; }
  /// Hands over what is pending as a piece.
  void flush();
  /// Hands over a last line that has no newline.
  void finish();

private:
  std::size_t m_max_line;
  Handler m_handler;
  std::string m_pending;
  bool m_broken = false;
};

} // namespace kb
