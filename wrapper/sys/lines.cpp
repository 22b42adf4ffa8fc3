#include "sys/lines.hpp"

namespace kb {

void LineSplitter::feed(std::string_view bytes) {
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    std::string_view line = bytes.substr(0, end + 1);
    bytes.remove_prefix(line.size());
    if (!m_pending.empty()) {
      line = m_pending.append(line);
    }
    m_handler(line, !m_broken && line.size() <= m_max_line);
    m_pending.clear();
    m_broken = false;
  }
  m_pending += bytes;
  if (m_broken || m_pending.size() > m_max_line) {
    flush();
  }
}

void LineSplitter::flush() {
  if (!m_pending.empty()) {
    m_broken = true;
    finish();
  }
}

void LineSplitter::finish() {
  if (!m_pending.empty()) {
    m_handler(m_pending, !m_broken);
    m_pending.clear();
  }
}

} // namespace kb
