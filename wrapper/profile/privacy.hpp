#pragma once

#include "model/kernel.hpp"
#include "sys/file.hpp"

namespace kb {

/// Drops each argument that its kernel's code does not show to be a bound, a stride or a flag. `folder` is
/// the profile, with that code.
void keep_harmless_arguments(Run& run, const fs::path& folder);

} // namespace kb
