#pragma once

#include "wrap/listener.hpp"

namespace kb {

/// The re-check runs before any target, whenever the budget, the baseline or the mode has changed. It judges
/// the records that are there, and touches the trigger of each target with a violation. It does not fail for
/// one, because the record may be of code that has since been fixed: the target's own commands run again, and
/// they fail.
void recheck_build(const ModuleSettings& module, const std::string& configuration, Mode mode,
                   const Listener& listener);

} // namespace kb
