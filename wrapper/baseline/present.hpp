#pragma once

#include "baseline/row.hpp"

#include <map>

namespace kb {

/// The rows that would record a build, one for each key, in the order of a lock file.
class PresentRows {
public:
  PresentRows() = default;
  /// Leaves out debug builds unless `with_debug`.
  PresentRows(const Measurements& measurements, bool with_debug);

  const Baseline& rows() const { return m_rows; }
  /// The place in rows() of the kernel with that index; empty if it was left out.
  std::optional<std::size_t> place_of(std::size_t kernel) const { return m_places[kernel]; }
  /// That row or, if it is the worst of several kernels, the kernel's own.
  const BaselineRow& own_row(std::size_t kernel) const;

private:
  Baseline m_rows;
  std::vector<std::optional<std::size_t>> m_places;
  std::map<std::size_t, BaselineRow> m_sharers;
};

} // namespace kb
