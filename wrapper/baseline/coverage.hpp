#pragma once

#include "baseline/row.hpp"
#include "store/roots.hpp"

#include <map>

namespace kb {

/// How much of a build the measurements are.
enum class Completeness : std::uint8_t {
  one_command,   ///< One compile or link.
  part_of_build, ///< `--partial`
  whole_build,
};

using SourceNames = std::set<std::string>;

/// The baseline's sources that were not measured and that `tree` no longer has. Their kernels may have moved.
SourceNames gone_sources(const Baseline& baseline, const Measurements& measurements, const Roots& roots,
                         const SourceTree& tree);

/// What the measurements stand for.
struct CoverageOptions {
  Completeness completeness = Completeness::whole_build;
  bool with_debug = false; ///< Debug builds count.
  SourceNames gone_sources;
  /// As with --partial: of the kernels that a program compiles at run time, any may be absent.
  bool may_lack_members = false;
};

/// What it means that the measurements lack a row's kernel.
enum class Absence : std::uint8_t {
  nothing,     ///< They do not show all of its source, so it may well be there.
  left_source, ///< It has been deleted, renamed or moved.
  source_gone, ///< The same, and so has its source.
};

/// How much of each source the measurements show. They must outlive it.
class Coverage {
public:
  Coverage(const Measurements& measurements, CoverageOptions options);

  /// Some build of the row's source is unmeasured, skipped or not built, so it may have more kernels, and
  /// worse ones.
  bool is_incomplete(const BaselineRow& row) const;
  Absence absence_of(const BaselineRow& row) const;

private:
  SourceNames m_gone;
  bool m_whole; ///< Any source that is not here is not in the build.
  bool m_may_lack_members;
  bool m_is_profile;
  bool m_is_build; ///< With no profile beside it.
  std::set<std::string_view> m_measured;
  std::set<std::string_view> m_unmeasured;
  std::multimap<std::string, std::string_view> m_missing_objects; ///< By the name of their source.
};

} // namespace kb
