#include "baseline/matching.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/max_cardinality_matching.hpp>

namespace kb {

std::vector<AllowedPair> largest_matching(std::size_t left_count, std::size_t right_count,
                                          const std::vector<AllowedPair>& allowed) {
  using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS>;
  Graph graph(left_count + right_count);
  for (const auto& [left, right] : allowed) {
    boost::add_edge(left, left_count + right, graph);
  }
  std::vector<Graph::vertex_descriptor> mates(left_count + right_count);
  boost::edmonds_maximum_cardinality_matching(graph, mates.data());
  std::vector<AllowedPair> taken;
  for (std::size_t left = 0; left < left_count; ++left) {
    if (mates[left] != Graph::null_vertex()) {
      taken.emplace_back(left, mates[left] - left_count);
    }
  }
  return taken;
}

} // namespace kb
