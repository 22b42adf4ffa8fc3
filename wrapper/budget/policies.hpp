#pragma once

#include "budget/verdict.hpp"

#include <map>
#include <unordered_map>

namespace kb {

/// Works out which rules apply to each kernel, and keeps track of the rules that never did.
class PolicyResolver {
public:
  /// Kernels under the same rules share one entry of `policies`.
  PolicyResolver(const Budget& budget, std::deque<Policy>& policies);

  /// `kernel` must outlive the resolver.
  const Policy& resolve(const Kernel& kernel);

  /// The patterns, symbols and sources that matched none of the kernels so far.
  std::vector<Finding> unmatched(const std::vector<Kernel>& kernels) const;
  /// The rules that could not be applied because the input lacks a source, an architecture or a toolkit.
  std::vector<Finding> undecided() const;

private:
  /// A rule, and which of its names matched.
  using Hit = std::pair<std::size_t, std::size_t>;

  const std::vector<Hit>& hits_for(const Kernel& kernel);

  const Budget& m_budget;
  std::deque<Policy>& m_policies;
  std::map<std::vector<std::size_t>, const Policy*> m_layered;
  std::unordered_map<std::string_view, std::vector<Hit>> m_hits_by_symbol;
  std::vector<std::vector<bool>> m_matched; ///< By rule: its names, then its symbols.
  std::map<std::size_t, std::int64_t> m_undecided;
};

} // namespace kb
