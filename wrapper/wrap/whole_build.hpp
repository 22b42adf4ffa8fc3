#pragma once

#include "wrap/gate.hpp"

namespace kb {

/// What the commands of a build have each said by themselves, so that its last step can say the rest.
class SaidByCommands {
public:
  SaidByCommands(std::vector<Record>& records, Gate& gate);

  /// Whether a finding about the whole build is for the last step to report.
  bool leaves(const Finding& finding) const;

private:
  std::set<std::string> m_keys;
};

} // namespace kb
