#pragma once

#include <cstdint>
#include <limits>
#include <vector>

// Algorithms on directed graphs. None recurses, as a graph may be as deep as it is large.

namespace kb::sass {

using Index = std::uint32_t;
constexpr Index k_none = std::numeric_limits<Index>::max();

/// The successors of each node.
using Graph = std::vector<std::vector<Index>>;

/// The nodes that `root` reaches, in reverse postorder.
std::vector<Index> reverse_postorder(const Graph& graph, Index root);

/// The immediate dominator of each node, or k_none for the root and for what it does not reach. `order` is
/// the reverse postorder from the root.
std::vector<Index> find_dominators(const Graph& graph, const std::vector<Index>& order);

/// The strongly connected components that have a cycle, each sorted. Takes linear time.
std::vector<std::vector<Index>> find_cycles(const Graph& graph);

} // namespace kb::sass
