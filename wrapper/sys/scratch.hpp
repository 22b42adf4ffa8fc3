#pragma once

#include "sys/guardian.hpp"

// Room for files that must last as long as the process, and no longer, however it ends.

namespace kb {

/// A path in the scratch folder that no other call returns. May be called from several threads.
fs::path new_scratch_path();

/// For the programs that write there.
const Guardian& scratch_guardian();

} // namespace kb
