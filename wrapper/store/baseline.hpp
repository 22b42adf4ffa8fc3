#pragma once

#include "model/metric.hpp"
#include "sys/file.hpp"

// The lock file. docs/formats.md has its grammar.

namespace kb {

constexpr std::size_t k_max_baseline_bytes = 512 * k_mib;

/// In a row, a variant that stands for any. An unknown source, toolkit or architecture is empty.
constexpr std::string_view k_any_variant = "*";

struct BaselineRow {
  std::string source;
  std::string name; ///< The kernel's identity.
  std::string variant;
  std::string toolkit;
  std::string arch;
  bool is_function = false;
  bool provisional = false;
  PerMetric<Reading> figures;
};

using Baseline = std::vector<BaselineRow>;

/// The row that would record `kernel`, with every figure that does not depend on a launch.
BaselineRow row_of(const Kernel& kernel);
/// The same without its texts, which is enough to compare figures.
BaselineRow keyless_row_of(const Kernel& kernel);
/// Whether two rows are for one kernel in one build.
bool same_key(const BaselineRow& a, const BaselineRow& b);
/// The order of the file.
bool row_less(const BaselineRow& a, const BaselineRow& b);
/// Raises each figure of `kept` to that of `other`. Final figures win over provisional ones.
void take_worst(BaselineRow& kept, const BaselineRow& other);
/// Sorts the rows and merges those with one key.
void normalise(Baseline& rows);

/// Reads a lock file's rows, all or some. The text must outlive it.
class BaselineReader {
public:
  /// Refuses a file with conflict markers, another version or no end.
  BaselineReader(std::string_view text, std::string_view name);

  void read_all(Baseline& rows);
  /// Finds one source's rows without parsing the rest, which is all that a compile needs.
  void read_block(const std::string& source, Baseline& rows);

private:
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
  std::size_t m_at = 0;
  std::size_t m_line_count = 0;
};

bool looks_like_baseline(std::string_view head);
/// With `mend`, conflict markers are not an error: the rows of both sides are kept.
Baseline parse_baseline(std::string_view text, std::string_view name, bool mend = false);
/// The rows on which both sides of a conflict agree.
Baseline undisputed_rows(std::string_view text, std::string_view name);
Baseline read_baseline(const fs::path& path);
std::string baseline_text(Baseline rows);

} // namespace kb
