#pragma once

#include "binary/functions.hpp"
#include "sass/graph.hpp"

namespace kb::binary {

/// Who calls whom in one cubin. Functions are named by their place in Functions::all.
class CallGraph {
public:
  CallGraph(const ElfFile& cubin, const Functions& functions, int arch);

  /// All that `kernel` may call, directly or not, in the order of the symbols.
  std::vector<std::size_t> callees_of(std::size_t kernel);
  /// Whether the function is on a cycle of direct calls.
  bool is_recursive(std::size_t function) const { return m_recursive[function]; }
  /// Whether the function may save registers for its caller. Embedded functions need not, unless there is
  /// recursion or a function pointer in their section.
  bool may_follow_convention(std::size_t function) const;

private:
  void add_call(std::size_t caller, std::size_t callee);
  void add_embedded_calls(std::size_t owner, int arch);

  const Functions& m_functions;
  Allowance& m_allowance;
  sass::Graph
      m_calls; ///< After the functions comes one node for each signature that is called through a pointer.
  std::vector<bool> m_recursive;
  std::vector<bool> m_has_convention; ///< By owner: whether its section has recursion or function pointers.
  std::vector<std::size_t> m_reached_in; ///< For each node, the last search to reach it.
  std::size_t m_searches = 0;
};

} // namespace kb::binary
