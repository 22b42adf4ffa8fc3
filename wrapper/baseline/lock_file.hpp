#pragma once

#include "baseline/row.hpp"
#include "sys/file.hpp"

// The lock file. docs/formats.md has its grammar.

namespace kb {

constexpr std::size_t k_max_baseline_bytes = 512 * k_mib;

/// Reads a lock file's rows, all or some. The text must outlive it.
class BaselineReader {
public:
  /// Refuses a file with conflict markers, a later version or no end.
  BaselineReader(std::string_view text, std::string_view name);

  bool is_older_version() const;

  void read_all(Baseline& rows);
  /// Finds one source's rows without parsing the rest, which is all that a compile needs.
  void read_block(const std::string& source, Baseline& rows);

private:
  /// Also counts the lines, and refuses conflict markers.
  void find_headers();
  /// The next line that is neither blank nor a comment.
  bool next_line(std::string_view& line);
  std::size_t offset_of(std::string_view line) const {
    return static_cast<std::size_t>(line.data() - m_text.data());
  }
  /// Calls `work`, and adds the file and the line to any error.
  template <class Work>
  std::invoke_result_t<Work> guarded(std::string_view line, const Work& work) const;
  [[noreturn]] void fail(std::size_t offset, std::string_view problem) const;

  std::string_view m_text;
  std::string m_name;
  std::vector<std::string_view> m_headers;
  std::int64_t m_version = 0;
  std::size_t m_at = 0;
  std::size_t m_line_count = 0;
};

/// With `mend`, conflict markers are not an error: the rows of both sides are kept.
Baseline parse_baseline(std::string_view text, std::string_view name, bool mend = false);
/// The rows on which both sides of a conflict agree.
Baseline undisputed_rows(std::string_view text, std::string_view name);
/// To be held from reading the lock file until it is written, so that two commands lose none of each other's
/// rows.
FolderLock lock_baseline(const fs::path& path);

Baseline read_baseline(const fs::path& path);
std::string baseline_text(Baseline rows);

} // namespace kb
