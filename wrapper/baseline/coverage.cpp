#include "baseline/coverage.hpp"

#include "model/measurements.hpp"
#include "model/toolkit.hpp"

#include <algorithm>

namespace kb {

SourceNames gone_sources(const Baseline& baseline, const Measurements& measurements, const Roots& roots,
                         const SourceTree& tree) {
  std::set<std::string_view> settled(measurements.sources.begin(), measurements.sources.end());
  SourceNames gone;
  for (const BaselineRow& row : baseline) {
    if (settled.insert(row.source).second && !tree.has_file(roots.locate(row.source))) {
      gone.insert(row.source);
    }
  }
  return gone;
}

Coverage::Coverage(const Measurements& measurements, CoverageOptions options)
    : m_gone(std::move(options.gone_sources)), m_whole(options.completeness == Completeness::whole_build),
      m_may_lack_members(options.may_lack_members), m_is_profile(measurements.is_only_profile()),
      m_is_build(!measurements.run && !measurements.sources.empty()) {
  m_whole = m_whole && (!m_is_profile || measurements.run->is_whole());
  for (const Kernel& kernel : measurements.kernels) {
    (kernel.debug && !options.with_debug ? m_unmeasured : m_measured).insert(kernel.source);
  }
  // A debug configuration beside a release one takes nothing from it.
  std::erase_if(m_unmeasured, [&](std::string_view source) { return m_measured.contains(source); });
  m_measured.insert(measurements.sources.begin(), measurements.sources.end());
  for (const Unmeasured& gap : measurements.unmeasured) {
    if (gap.kind == Gap::not_built || gap.kind == Gap::no_record) {
      m_whole = false;
      m_missing_objects.emplace(fs::path(gap.source).stem(), gap.source);
    } else if (gap.kind != Gap::partial) {
      m_unmeasured.insert(gap.source);
    }
  }
}

bool Coverage::is_incomplete(const BaselineRow& row) const {
  const std::string& source = row.source;
  if (m_may_lack_members && (has_triton(row.toolkit) || member_number(row.name) > 0)) {
    return true;
  }
  const auto [first, last] = m_missing_objects.equal_range(source.substr(source.rfind('/') + 1));
  return !source.empty() &&
         (m_unmeasured.contains(source) ||
          std::any_of(first, last, [&](const auto& entry) { return is_object_of(entry.second, source); }));
}

Absence Coverage::absence_of(const BaselineRow& row) const {
  if (is_incomplete(row)) {
    return Absence::nothing;
  }
  if (m_is_profile) {
    // A run shows only the kernels that it needs, so only those of an earlier run can be missed.
    return m_whole && row.usage ? Absence::left_source : Absence::nothing;
  }
  if (row.source.empty()) {
    // A profile adds rows for code that no build makes.
    return m_whole && !(m_is_build && row.usage) ? Absence::left_source : Absence::nothing;
  }
  if (m_gone.contains(row.source)) {
    return Absence::source_gone;
  }
  return m_whole || m_measured.contains(row.source) ? Absence::left_source : Absence::nothing;
}

} // namespace kb
