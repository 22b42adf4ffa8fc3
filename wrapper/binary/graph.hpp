#pragma once

#include <cstddef>
#include <vector>

namespace kb::binary {

/// The successors of each node.
using Graph = std::vector<std::vector<std::size_t>>;

/// For each node, whether a path leads from it back to itself. Takes linear time, and does not recurse.
std::vector<bool> nodes_on_cycles(const Graph& graph);

} // namespace kb::binary
