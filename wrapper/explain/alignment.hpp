#pragma once

#include "explain/study.hpp"

namespace kb {

/// Which line of a later build each line of an earlier one has become.
class LineAlignment {
public:
  /// Pairs the lines that have code by their text where both builds have it, and by their instructions.
  LineAlignment(const KernelStudy& before, const KernelStudy& after);

  /// Empty if the line is gone.
  std::optional<Location> after(const Location& before) const;

private:
  std::map<std::pair<std::string, std::int64_t>, Location> m_pairs;
};

} // namespace kb
