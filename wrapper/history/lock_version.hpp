#pragma once

#include "baseline/row.hpp"
#include "history/file_log.hpp"

#include <map>

namespace kb {

/// One version of a lock file, cut into blocks but not parsed. It points into the text of its lines.
class LockVersion {
public:
  LockVersion() = default;
  /// An Error if the file has conflict markers, a later version or no end.
  explicit LockVersion(const FileLines& lines);

  /// Parses only the rows that `other` does not have in the same words, and sorts them.
  Baseline rows_not_in(const LockVersion& other) const;

private:
  std::string m_version_line = "version 1";
  std::map<std::string_view, FileLines> m_blocks; ///< By their header.
};

} // namespace kb
