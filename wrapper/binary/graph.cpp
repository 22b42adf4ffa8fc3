#include "binary/graph.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>

namespace kb::binary {

std::vector<bool> nodes_on_cycles(const Graph& graph) {
  boost::adjacency_list<> edges(graph.size());
  for (std::size_t from = 0; from < graph.size(); ++from) {
    for (const std::size_t to : graph[from]) {
      boost::add_edge(from, to, edges);
    }
  }
  std::vector<std::size_t> component(graph.size());
  boost::strong_components(edges, component.data());
  std::vector<bool> on_cycle(graph.size());
  for (std::size_t from = 0; from < graph.size(); ++from) {
    on_cycle[from] =
        std::ranges::any_of(graph[from], [&](std::size_t to) { return component[to] == component[from]; });
  }
  return on_cycle;
}

} // namespace kb::binary
