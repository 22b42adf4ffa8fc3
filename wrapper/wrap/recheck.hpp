#pragma once

#include "wrap/listener.hpp"

namespace kb {

/// Runs before any target of every build, since a file's time does not show that its contents are new. If the
/// budget, the baseline or the mode has changed, it judges the records that are there, and touches the
/// trigger of each target with a violation. It does not fail for one, because the record may be of code that
/// has since been fixed: the target's own commands run again, and they fail.
void recheck_build(const ModuleSettings& module, const std::string& configuration, Mode mode,
                   const Listener& listener);

/// A command may run under another policy than the re-check saw: an edit during the build, or a build that
/// skipped the step. The next build must then look again, even if that policy has been put back.
void require_recheck_if_policy_differs(const ModuleSettings& module, const Gate& gate);

} // namespace kb
