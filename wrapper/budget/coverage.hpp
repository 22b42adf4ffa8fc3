#pragma once

#include "budget/judge.hpp"

#include <map>
#include <set>

namespace kb {

/// How much of each source the measurements show. The absence of a kernel means something only where they
/// show all.
class Coverage {
public:
  Coverage(const Measurements& measurements, const Budget& budget, const JudgeOptions& options);

  /// Some build of the source is unmeasured, skipped or not built, so it may have more kernels, and worse
  /// ones.
  bool is_incomplete(const std::string& source) const;
  /// Whether a kernel that the measurements lack has left that source; see PairingOptions::is_visible.
  bool speaks_for(const std::string& source);

private:
  const JudgeOptions& m_options;
  bool m_whole; ///< Any source that is not here is not in the build.
  std::set<std::string_view> m_measured;
  std::set<std::string_view> m_unmeasured;
  std::multimap<std::string, std::string_view> m_missing_objects; ///< By the name of their source.
  std::map<std::string, bool> m_answers;
};

} // namespace kb
