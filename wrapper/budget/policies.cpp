#include "budget/policies.hpp"

#include "baseline/signature.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

std::string nearest_kernel(const std::string& pattern, const std::vector<Kernel>& kernels) {
  std::map<std::string_view, const Kernel*> by_name;
  for (const Kernel& kernel : kernels) {
    by_name.emplace(signature_of(kernel.name).bare.substr(0, 64), &kernel);
  }
  std::vector<std::string_view> names;
  std::ranges::transform(by_name, std::back_inserter(names), [](const auto& entry) { return entry.first; });
  return pattern_for(by_name[nearest(signature_of(pattern).bare, names)]->name);
}

} // namespace

PolicyResolver::PolicyResolver(const Budget& budget, const std::vector<Kernel>& kernels,
                               std::deque<Policy>& policies)
    : m_budget(budget), m_kernels(kernels), m_policies(policies) {
  for (std::size_t number = 0; number < budget.rules.size(); ++number) {
    index_rule(number);
  }
}

void PolicyResolver::index_rule(std::size_t number) {
  const Rule& rule = m_budget.rules[number];
  std::size_t count = 0;
  for (const Pattern& pattern : rule.names) {
    m_patterns.add(pattern);
    m_by_pattern.emplace_back(number, count++);
  }
  for (const std::string& symbol : rule.symbols) {
    m_by_symbol.emplace(plain_symbol(symbol), Hit(number, count++));
  }
  if (count == 0) {
    m_for_any_name.emplace_back(number, count++);
  }
  m_matched.emplace_back(count);
}

std::vector<PolicyResolver::Hit> PolicyResolver::hits_for(const Kernel& kernel) const {
  std::vector<Hit> hits = m_for_any_name;
  if (!m_by_pattern.empty()) {
    for (const std::size_t pattern : m_patterns.matching(MatchableName(kernel.name))) {
      hits.push_back(m_by_pattern[pattern]);
    }
  }
  for (auto [it, end] = m_by_symbol.equal_range(plain_symbol(kernel.symbol)); it != end; ++it) {
    hits.push_back(it->second);
  }
  std::ranges::sort(hits);
  return hits;
}

const Policy& PolicyResolver::resolve(std::size_t index) {
  const Kernel& kernel = m_kernels[index];
  std::vector<std::size_t> applied;
  std::size_t previous = SIZE_MAX;
  for (const auto& [rule, name] : hits_for(kernel)) {
    const Rule::Fit fit = m_budget.rules[rule].scope_fit(kernel);
    m_matched[rule][name] = m_matched[rule][name] || fit != Rule::Fit::no;
    if (std::exchange(previous, rule) == rule) {
      continue;
    }
    if (fit == Rule::Fit::yes) {
      applied.push_back(rule);
    } else if (fit == Rule::Fit::unknown && !kernel.is_function) {
      ++m_undecided[rule];
    }
  }
  const Policy*& policy = m_layered[applied];
  if (policy == nullptr) {
    Policy& layered = m_policies.emplace_back(m_budget.defaults);
    for (const std::size_t rule : applied) {
      layered.layer(m_budget.rules[rule].policy);
    }
    policy = &layered;
  }
  return *policy;
}

const Rule* PolicyResolver::rule_that_ignores(const std::string& path) {
  const Rule* deciding = nullptr;
  for (std::size_t r = 0; r < m_budget.rules.size(); ++r) {
    const Rule& rule = m_budget.rules[r];
    // A member of an archive is written "libk.a(k.o)".
    const auto covers = [&](const std::string& glob) {
      return matches_path(glob, path) ||
             (path.ends_with(')') && matches_path(glob, path.substr(0, path.rfind('('))));
    };
    if (!rule.picks_beyond_source() && rule.policy.ignore.value &&
        std::ranges::any_of(rule.sources, covers)) {
      m_matched[r][0] = true;
      deciding = &rule;
    }
  }
  return deciding != nullptr && deciding->policy.ignore.value == true ? deciding : nullptr;
}

std::vector<Finding> PolicyResolver::unmatched() const {
  std::vector<Finding> findings;
  for (std::size_t r = 0; r < m_budget.rules.size(); ++r) {
    const Rule& rule = m_budget.rules[r];
    for (std::size_t n = 0; n < m_matched[r].size(); ++n) {
      if (m_matched[r][n] ||
          std::ranges::none_of(m_kernels, [&](const Kernel& k) { return rule.covers_build(k); })) {
        continue;
      }
      const bool by_name = n < rule.names.size();
      const std::string what = by_name ? sprint("the pattern '{}'", rule.names[n].text())
                               : rule.symbols.empty()
                                   ? "this rule"
                                   : sprint("the symbol '{}'", rule.symbols[n - rule.names.size()]);
      const std::string where = rule.sources.empty() ? "" : " in " + join(rule.sources, " or ");
      Finding& finding =
          findings.emplace_back(Finding{.kind = Finding::Kind::unmatched,
                                        .message = printable(sprint("{} matches no kernel{}", what, where)),
                                        .place = Location{m_budget.path.filename(), rule.line}});
      if (by_name && findings.size() <= 20) {
        const bool name_fits = std::ranges::any_of(
            m_kernels, [&](const Kernel& kernel) { return rule.names[n].matches(kernel); });
        finding.notes.push_back(
            name_fits ? "the name fits a kernel, but the rule's other keys leave it out"
                      : sprint("the nearest name is '{}'", nearest_kernel(rule.names[n].text(), m_kernels)));
      }
      finding.notes.emplace_back("fix or remove the rule; for part of a build, use --partial");
    }
  }
  return findings;
}

std::vector<Finding> PolicyResolver::undecided() const {
  std::vector<Finding> findings;
  findings.reserve(m_undecided.size());
  for (const auto& [rule, count] : m_undecided) {
    findings.push_back(
        {.kind = Finding::Kind::unmeasured,
         .message = sprint("this rule was not applied to {}: the input does not say which source, "
                           "architecture or toolkit; a wrapped build does",
                           count_of(count, "kernel")),
         .place = Location{m_budget.path.filename(), m_budget.rules[rule].line}});
  }
  return findings;
}

} // namespace kb
