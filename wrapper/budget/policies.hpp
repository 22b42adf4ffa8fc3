#pragma once

#include "budget/verdict.hpp"

#include <map>

namespace kb {

/// Works out which rules apply to each kernel, and keeps track of the rules that never did.
class PolicyResolver {
public:
  /// Kernels under the same rules share one entry of `policies`. `kernels` must outlive the resolver.
  PolicyResolver(const Budget& budget, const std::vector<Kernel>& kernels, std::deque<Policy>& policies);

  const Policy& resolve(std::size_t index);

  /// The rule, if any, that ignores a whole file by its `source` alone. It then counts as matched.
  const Rule* rule_that_ignores(const std::string& path);

  /// The patterns, symbols and sources that matched none of the kernels so far.
  std::vector<Finding> unmatched() const;
  /// The rules that could not be applied because the input lacks a source, an architecture or a toolkit.
  std::vector<Finding> undecided() const;

private:
  /// A rule, and which of its names or symbols matched.
  using Hit = std::pair<std::size_t, std::size_t>;

  void index_rule(std::size_t number);
  std::vector<Hit> hits_for(const Kernel& kernel) const;

  const Budget& m_budget;
  const std::vector<Kernel>& m_kernels;
  std::deque<Policy>& m_policies;
  PatternSet m_patterns;
  std::vector<Hit> m_by_pattern;
  std::multimap<std::string_view, Hit> m_by_symbol;
  std::vector<Hit> m_for_any_name;
  std::map<std::vector<std::size_t>, const Policy*> m_layered;
  std::vector<std::vector<bool>> m_matched; ///< By rule: its names, then its symbols.
  std::map<std::size_t, std::int64_t> m_undecided;
};

} // namespace kb
