#include "sass/graph.hpp"

#include <algorithm>

namespace kb::sass {

namespace {

/// Appends the nodes that `root` reaches and that are not yet `seen`, each after its successors.
void add_postorder(const Graph& graph, Index root, std::vector<bool>& seen, std::vector<Index>& order) {
  struct Visit {
    Index node;
    std::size_t next_edge;
  };
  if (seen[root]) {
    return;
  }
  seen[root] = true;
  std::vector<Visit> path{{root, 0}};
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.next_edge == graph[visit.node].size()) {
      order.push_back(visit.node);
      path.pop_back();
    } else if (const Index next = graph[visit.node][visit.next_edge++]; !seen[next]) {
      seen[next] = true;
      path.push_back({next, 0});
    }
  }
}

Graph reversed(const Graph& graph) {
  Graph reverse(graph.size());
  for (Index from = 0; from < graph.size(); ++from) {
    for (const Index to : graph[from]) {
      reverse[to].push_back(from);
    }
  }
  return reverse;
}

} // namespace

std::vector<Index> reverse_postorder(const Graph& graph, Index root) {
  std::vector<bool> seen(graph.size());
  std::vector<Index> order;
  add_postorder(graph, root, seen, order);
  std::ranges::reverse(order);
  return order;
}

// Cooper, Harvey and Kennedy's iteration. Taking a node's predecessors latest first keeps it linear where
// many blocks of one chain jump to the same place.
std::vector<Index> find_dominators(const Graph& graph, const std::vector<Index>& order) {
  std::vector<Index> rank(graph.size(), k_none);
  for (Index place = 0; place < order.size(); ++place) {
    rank[order[place]] = place;
  }
  Graph predecessors(graph.size());
  for (auto from = order.rbegin(); from != order.rend(); ++from) {
    for (const Index to : graph[*from]) {
      predecessors[to].push_back(*from);
    }
  }
  std::vector<Index> dominators(graph.size(), k_none);
  const auto common = [&](Index one, Index other) {
    while (one != other) {
      Index& later = rank[one] > rank[other] ? one : other;
      later = dominators[later];
    }
    return one;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t place = 1; place < order.size(); ++place) {
      Index dominator = k_none;
      for (const Index from : predecessors[order[place]]) {
        if (rank[from] == 0 || dominators[from] != k_none) {
          dominator = dominator == k_none ? from : common(dominator, from);
        }
      }
      changed |= dominators[order[place]] != dominator;
      dominators[order[place]] = dominator;
    }
  }
  return dominators;
}

// Kosaraju's two passes.
std::vector<std::vector<Index>> find_cycles(const Graph& graph) {
  std::vector<bool> seen(graph.size());
  std::vector<Index> order;
  for (Index node = 0; node < graph.size(); ++node) {
    add_postorder(graph, node, seen, order);
  }
  const Graph reverse = reversed(graph);
  seen.assign(graph.size(), false);
  std::vector<std::vector<Index>> cycles;
  std::vector<Index> component;
  for (auto root = order.rbegin(); root != order.rend(); ++root) {
    component.clear();
    add_postorder(reverse, *root, seen, component);
    if (component.size() > 1 || (component.size() == 1 && std::ranges::count(graph[*root], *root) > 0)) {
      std::ranges::sort(component);
      cycles.push_back(component);
    }
  }
  std::ranges::sort(cycles);
  return cycles;
}

} // namespace kb::sass
