#pragma once

#include "binary/call_graph.hpp"
#include "binary/line_table.hpp"

namespace kb::binary {

/// The bytes that one function's own instructions spill, counted as ptxas -v does.
struct Spills {
  Figure stores;
  Figure loads;
  bool lower_bound = false;
  std::vector<SpillSite> sites; ///< Empty without a line table.
};

Spills count_spills(const Functions& functions, std::size_t index, const CallGraph& calls,
                    const LineTable& lines, const Toolchain& toolchain);

/// One site for each line, most bytes first.
std::vector<SpillSite> merge_sites(std::vector<SpillSite> sites);

} // namespace kb::binary
