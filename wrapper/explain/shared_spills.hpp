#pragma once

#include "sass/function.hpp"

namespace kb {

/// The spills that enable_smem_spilling sent to shared memory, which ptxas leaves out of its totals. `file`
/// is the bytes of a binary that holds `code`. Spills with no line share a site with no file.
std::vector<SpillSite> find_shared_spills(std::string_view file, const sass::Code& code);

} // namespace kb
