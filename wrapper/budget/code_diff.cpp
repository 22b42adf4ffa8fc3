#include "budget/code_diff.hpp"

#include <algorithm>
#include <array>

namespace kb {

namespace {

std::string_view why_code_is_unknown(const BaselineRow& row) {
  if (row.blind_spots.contains(BlindSpot::unlinked)) {
    return "relocatable code is not whole until its device link";
  }
  if (row.blind_spots.contains(BlindSpot::unknown_code)) {
    return "this version cannot decode the architecture, or one of the instructions";
  }
  return "a log, PTX or a report of an earlier version does not show it; compare two builds, binaries or new "
         "JSON reports";
}

/// These two are known alike from every kind of input.
bool needs_other_resources(const BaselineRow& before, const BaselineRow& now) {
  const auto differs = [&](MetricId id) {
    return before.figure(id) && now.figure(id) && before.figure(id) != now.figure(id);
  };
  return before.provisional == now.provisional &&
         std::ranges::any_of(std::array{MetricId::registers, MetricId::shared_memory}, differs);
}

CodeStanding standing_of_code(const BaselineRow& before, const BaselineRow& now) {
  if (needs_other_resources(before, now)) {
    return CodeStanding::changed;
  }
  if (before.whole_digest.empty() || now.whole_digest.empty()) {
    return CodeStanding::unknown;
  }
  return before.whole_digest == now.whole_digest ? CodeStanding::same : CodeStanding::changed;
}

/// Whether the kernel is the row's beyond doubt, so that no other row can vouch for its code.
bool has_kept_its_name(const BaselineRow& before, const BaselineRow& now) {
  return before.name == now.name && !is_numbered(now) &&
         (before.source == now.source || before.source.empty() || now.source.empty());
}

class ScopeCodeMatcher {
public:
  ScopeCodeMatcher(const ScopeMatch& scope, CodeDiff& diff) : m_scope(scope), m_diff(diff) {}

  void run() {
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < m_scope.present.size(); ++i) {
      if (!m_scope.present[i]->is_function && !settle_by_row(i)) {
        open.push_back(i);
      }
    }
    for (const BaselineRow* row : m_scope.earlier) {
      if (!row->whole_digest.empty() && !m_taken.contains(row)) {
        m_spare.emplace(row->whole_digest, row);
      }
    }
    std::ranges::for_each(open, [&](std::size_t i) { settle_by_code(i); });
    note_missing_rows();
  }

private:
  bool settle_by_row(std::size_t i) {
    const BaselineRow& now = *m_scope.present[i];
    const BaselineRow* before = m_scope.matches[i].row;
    if (before == nullptr) {
      return false;
    }
    const CodeStanding standing = standing_of_code(*before, now);
    const bool is_sure =
        standing == CodeStanding::same && (before->name == now.name || !m_taken.contains(before));
    if (!has_kept_its_name(*before, now) && !(is_sure && m_scope.matches[i].continues())) {
      return false;
    }
    settle(now, before, standing);
    return true;
  }

  /// Names and numbers can mislead the pairing, so any row that is left may have the kernel's code.
  void settle_by_code(std::size_t i) {
    const BaselineRow& now = *m_scope.present[i];
    const auto twin = m_spare.find(now.whole_digest);
    if (twin != m_spare.end() && standing_of_code(*twin->second, now) == CodeStanding::same) {
      settle(now, m_spare.extract(twin).mapped(), CodeStanding::same);
      return;
    }
    const BaselineRow* before = m_scope.matches[i].row;
    const bool is_unknown = before != nullptr && standing_of_code(*before, now) == CodeStanding::unknown;
    settle(now, before, is_unknown ? CodeStanding::unknown : CodeStanding::changed);
  }

  void settle(const BaselineRow& now, const BaselineRow* before, CodeStanding standing) {
    m_taken.insert(before);
    m_diff.matches[&now] = {standing, standing == CodeStanding::same ? before : nullptr};
    m_diff.whole = std::max(m_diff.whole, standing);
    if (standing == CodeStanding::unknown) {
      m_diff.add_doubt(why_code_is_unknown(now.whole_digest.empty() ? now : *before));
    }
  }

  void note_missing_rows() {
    const std::set<const BaselineRow*> vanished(m_scope.vanished.begin(), m_scope.vanished.end());
    for (const BaselineRow* row : m_scope.earlier) {
      if (row->is_function || m_taken.contains(row)) {
        continue;
      }
      if (vanished.contains(row)) {
        m_diff.whole = CodeStanding::changed;
      } else {
        m_diff.add_doubt("the new side lacks kernels that the old one has");
      }
    }
  }

  const ScopeMatch& m_scope;
  CodeDiff& m_diff;
  std::set<const BaselineRow*> m_taken;
  std::multimap<std::string_view, const BaselineRow*> m_spare; ///< By digest.
};

} // namespace

std::string_view name_of(CodeStanding standing) {
  constexpr std::string_view k_names[] = {"same", "unknown", "changed"};
  return k_names[static_cast<std::size_t>(standing)];
}

void CodeDiff::add_doubt(std::string_view reason) {
  whole = std::max(whole, CodeStanding::unknown);
  if (doubt.empty()) {
    doubt = reason;
  }
}

CodeDiff compare_code(const BuildMatch& build) {
  CodeDiff diff;
  for (const ScopeMatch& scope : build.scopes) {
    ScopeCodeMatcher(scope, diff).run();
  }
  return diff;
}

} // namespace kb
