#pragma once

#include "compiler/diagnostics.hpp"
#include "sys/lines.hpp"

#include <map>
#include <unordered_set>

namespace kb {

/// Reads the figures in a saved build log, whatever precedes its lines. Memory grows with the number of
/// different kernels, not with the log.
class LogReader {
public:
  /// `name` is for errors.
  explicit LogReader(std::string name);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;

  void feed(std::string_view bytes);
  Measurements finish();
  /// Whether any line was from ptxas or nvlink.
  bool saw_compiler() const { return !m_streams.empty() || !m_said_to_spill.empty(); }

private:
  void read_line(std::string_view text, bool whole);
  void keep(Report&& report);

  std::string m_name;
  LineSplitter m_lines;
  std::size_t m_line_number = 1;
  bool m_at_start = true;
  bool m_needs_cleaning = false; ///< Some line of this chunk does. One search of it is faster than many.
  std::map<std::int64_t, ReportReader> m_streams; ///< MSBuild tells its parallel jobs apart: "3>".
  std::unordered_set<std::string> m_seen;
  std::unordered_set<std::string> m_said_to_spill;
  std::string m_scratch;
  Measurements m_result;
};

} // namespace kb
