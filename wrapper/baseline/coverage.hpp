#pragma once

#include "baseline/row.hpp"
#include "store/roots.hpp"

#include <map>
#include <set>

namespace kb {

/// How much of a build the measurements are.
enum class Completeness : std::uint8_t {
  one_command,   ///< One compile or link. Only what is sure fails; the rest is left to later steps.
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
  bool may_lack_members = false; ///< See PairingOptions.
};

/// How much of each source the measurements show. The absence of a kernel means something only where they
/// show all.
class Coverage {
public:
  Coverage(const Measurements& measurements, CoverageOptions options);

  /// Some build of the source is unmeasured, skipped or not built, so it may have more kernels, and worse
  /// ones.
  bool is_incomplete(const std::string& source) const;
  /// Whether all kernels of the source are here, so that one which is not has left it.
  bool shows_all_of(const std::string& source);

private:
  SourceNames m_gone;
  bool m_whole; ///< Any source that is not here is not in the build.
  std::set<std::string_view> m_measured;
  std::set<std::string_view> m_unmeasured;
  std::multimap<std::string, std::string_view> m_missing_objects; ///< By the name of their source.
  std::map<std::string, bool> m_answers;
};

} // namespace kb
