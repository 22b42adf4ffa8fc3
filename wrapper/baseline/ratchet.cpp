#include "baseline/ratchet.hpp"

#include "baseline/growth.hpp"
#include "baseline/hazard_changes.hpp"
#include "baseline/learning.hpp"
#include "baseline/present.hpp"
#include "baseline/scopes.hpp"
#include "baseline/signature.hpp"

#include <algorithm>

namespace kb {

namespace {

/// A figure that was exact and no longer is counts too: recursion has made the stack unbounded, say.
bool is_worse_in_anything(const BaselineRow& before, const BaselineRow& after) {
  if (!hazard_changes(before, after).worse.empty() ||
      (before.tensor_memory && after.tensor_memory > before.tensor_memory)) {
    return true;
  }
  return std::ranges::any_of(metrics(), [&](const Metric& metric) {
    const Reading& old_figure = before.figures[metric.id];
    const Reading& new_figure = after.figures[metric.id];
    return old_figure.value && (new_figure.value > old_figure.value ||
                                (metric.ratcheted && old_figure.exact() && !new_figure.exact()));
  });
}

/// Raises `fresh` to `before`. Earlier hazards stay only where the new ones would not let them pass.
void raise_to(BaselineRow& fresh, BaselineRow before) {
  std::erase_if(before.hazards, [&](const std::string& summary) {
    return !fresh.hazards.empty() && hazard_changes(fresh.hazards, {summary}).worse.empty();
  });
  take_worst(fresh, before);
}

/// The facts of `row` under the key of `key`.
BaselineRow renamed(BaselineRow row, const BaselineRow& key) {
  std::tie(row.source, row.name, row.variant, row.toolkit, row.arch) =
      std::tie(key.source, key.name, key.variant, key.toolkit, key.arch);
  return row;
}

/// A source, and a name without its numbers.
using Group = std::pair<std::string, std::string>;

Group group_of(const BaselineRow& row) {
  return {row.source, without_lambda_numbers(row.name)};
}

class Updater {
public:
  Updater(const Baseline& baseline, const BaselinePolicy& policy, const RowSelection& only,
          const Coverage& coverage, bool partial)
      : m_baseline(baseline), m_policy(policy), m_only(only), m_coverage(coverage),
        m_only_raise(only.kernel && partial) {}

  void accept(const ScopeMatch& scope) {
    std::map<Group, std::int64_t> open_groups = open_groups_of(scope);
    std::set<Group> groups;
    std::set<std::string_view> replaced_templates;
    for (std::size_t i = 0; i < scope.present.size(); ++i) {
      const BaselineRow& row = *scope.present[i];
      if (!is_selected(row)) {
        continue;
      }
      const BaselineRow* before = predecessor(scope.matches[i]);
      replace(before, scope);
      BaselineRow fresh = accepted_row(row, scope.matches[i].kind == Match::Kind::sure ? before : nullptr);
      if (const Match& match = scope.matches[i]; match.kind == Match::Kind::sure) {
        fresh.usage = carry_usage(match.row->usage, match.row->name, row.name, row.parameters);
      }
      if (const auto open = open_groups.find(group_of(row)); open != open_groups.end()) {
        fresh.name =
            before != nullptr ? before->name : with_member_number(open->first.second, ++open->second);
        // A member that is here alone has no number, and so no digest.
        fresh.digest = fresh.digest.empty() && before != nullptr ? before->digest : fresh.digest;
      } else {
        groups.insert({group_of(row), {"", group_of(row).second}}); // The second is for rows from a log.
      }
      if (m_only.is_all() && scope.matches[i].is_successor) {
        replaced_templates.insert(signature_of(row.name).base);
      }
      // A function's row is only there to excuse its spills while its file is compiled alone.
      if (!row.is_function || row.figures[MetricId::spill_bytes].value > 0) {
        m_fresh.push_back(std::move(fresh));
      }
    }
    for (const BaselineRow* row : scope.recorded ? scope.earlier : Rows()) {
      if (groups.contains(group_of(*row))) {
        replace(row, scope);
      }
    }
    for (const BaselineRow* row : scope.recorded ? scope.vanished : Rows()) {
      if (replaced_templates.contains(signature_of(row->name).base)) {
        replace(row, scope);
      }
    }
    keep_unselected(scope, groups);
  }

  void tighten(const ScopeMatch& scope) {
    for (std::size_t i = 0; i < scope.present.size(); ++i) {
      const BaselineRow& row = *scope.present[i];
      const BaselineRow* before = predecessor(scope.matches[i]);
      if (!owns(before, scope)) {
        continue;
      }
      // Fewer registers with more stack is no improvement, and lowering one figure would fail the way back.
      BaselineRow lowered = *before;
      if (scope.matches[i].kind == Match::Kind::sure && is_selected(row) && !m_coverage.is_incomplete(row) &&
          !is_worse_in_anything(*before, row)) {
        for (const Change& change : changes_between(*before, row, m_policy)) {
          lowered.figures[change.metric->id] = change.after;
        }
        lowered.tensor_memory =
            row.tensor_memory ? std::min(row.tensor_memory, before->tensor_memory) : before->tensor_memory;
        if (!hazard_changes(*before, row).better.empty() || model_same_code(before->hazards, row.hazards)) {
          lowered.hazards = row.hazards;
        }
        if (lowered.advisories && row.advisories) {
          std::erase_if(*lowered.advisories,
                        [&](const std::string& code) { return !row.advisories->contains(code); });
        }
      }
      // Several kernels may share a predecessor or a row from a log; normalising keeps the worst of them.
      m_dropped.insert(before);
      m_fresh.push_back(std::move(lowered));
    }
  }

  void prune(const ScopeMatch& scope) {
    for (const BaselineRow* row : scope.recorded ? scope.vanished : Rows()) {
      if (is_selected(*row) && owns(row, scope)) {
        m_dropped.insert(row);
      }
    }
  }

  /// A kernel's acceptance covers the functions that it calls.
  void note_callees(const std::vector<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      if (!m_only.is_all() && !kernel.callees.empty() && m_only.picks(kernel.name, kernel.source)) {
        for (const Callee& callee : kernel.callees) {
          m_callees.insert(identity(demangle(callee.symbol)));
        }
      }
    }
  }

  Baseline finish() {
    std::ranges::copy_if(m_baseline, std::back_inserter(m_fresh),
                         [&](const BaselineRow& row) { return !m_dropped.contains(&row); });
    normalise(m_fresh);
    return std::move(m_fresh);
  }

private:
  static const BaselineRow* predecessor(const Match& match) {
    return match.continues() && !match.is_borrowed ? match.row : nullptr;
  }

  /// The row that records `now`, with what it must keep of `before`, which may be null.
  BaselineRow accepted_row(const BaselineRow& now, const BaselineRow* before) const {
    BaselineRow fresh = now;
    for (const Metric& metric : metrics()) {
      fresh.figures[metric.id] =
          metric.is_spill || m_policy.tracks(metric) ? now.figures[metric.id] : Reading{};
    }
    if (before == nullptr) {
      return fresh;
    }
    if (now.provisional && !before->provisional) {
      // Only the spills are final before the link, and they must be accepted for the build to reach it.
      fresh = renamed(*before, now);
      fresh.blind_spots.insert(BlindSpot::unlinked);
      for (const Metric& metric : metrics()) {
        Amount& figure = fresh.figures[metric.id].value;
        figure = metric.is_spill ? std::max(figure, now.figures[metric.id].value) : figure;
      }
    }
    if (!before->source.empty() && (m_only_raise || m_coverage.is_incomplete(now))) {
      raise_to(fresh, renamed(*before, now));
    }
    // A log, or code that cannot be decoded, must not cost the row what it knows.
    if (fresh.hazards.empty() && fresh.provisional == before->provisional) {
      fresh.hazards = before->hazards;
    }
    if (same_facts(fresh, *before)) {
      fresh.later_facts = before->later_facts;
    }
    return fresh;
  }

  /// A kernel that was not named keeps its facts, under its new number if its group has been recorded.
  void keep_unselected(const ScopeMatch& scope, const std::set<Group>& recorded_groups) {
    for (std::size_t i = 0; i < scope.present.size(); ++i) {
      const BaselineRow& row = *scope.present[i];
      const BaselineRow* before = predecessor(scope.matches[i]);
      if (is_selected(row) || !owns(before, scope)) {
        continue;
      }
      if (group_of(*before) == group_of(row) && recorded_groups.contains(group_of(row))) {
        m_fresh.push_back(renamed(*before, row));
      } else {
        m_dropped.erase(before);
      }
    }
  }

  /// The groups with members that may be missing from the input, each with its highest number. Their rows
  /// keep their numbers.
  std::map<Group, std::int64_t> open_groups_of(const ScopeMatch& scope) const {
    std::map<Group, std::int64_t> groups;
    for (const BaselineRow* row : scope.recorded ? scope.earlier : Rows()) {
      if ((member_number(row->name) > 0 || !row->tiles.empty()) && m_coverage.is_incomplete(*row)) {
        std::int64_t& highest = groups.try_emplace(group_of(*row), 1).first->second;
        highest = std::max(highest, member_number(row->name));
      }
    }
    return groups;
  }

  bool is_selected(const BaselineRow& row) const {
    return m_only.picks(row.name, row.source) || (row.is_function && m_callees.contains(row.name));
  }

  /// A log or a binary may be compared with the rows of a real build, but never changes them.
  bool owns(const BaselineRow* row, const ScopeMatch& scope) const {
    const std::less<> before;
    const bool stored = row != nullptr && !before(row, m_baseline.data()) &&
                        before(row, m_baseline.data() + m_baseline.size());
    return stored && (scope_of(*row) == scope.scope || row->source.empty());
  }

  /// A row from a log serves every variant and toolkit, so it stays until a whole build replaces it.
  void replace(const BaselineRow* row, const ScopeMatch& scope) {
    if (owns(row, scope) && (m_only.is_all() || scope_of(*row) == scope.scope)) {
      m_dropped.insert(row);
    }
  }

  const Baseline& m_baseline;
  const BaselinePolicy& m_policy;
  const RowSelection& m_only;
  const Coverage& m_coverage;
  bool m_only_raise; ///< One kernel of one compile: another build of its source may need the rest of the row.
  std::set<std::string> m_callees;
  std::set<const BaselineRow*> m_dropped;
  Baseline m_fresh;
};

Baseline updated_rows(const Baseline& baseline, const Measurements& measurements,
                      const BaselinePolicy& policy, Ratchet action, const RowSelection& only,
                      const CoverageOptions& options) {
  const PresentRows present(measurements, options.with_debug);
  // Only `prune` takes the input's word that it is the whole build: one shard's report must not cost
  // another's rows.
  CoverageOptions cautious = options;
  cautious.completeness = action == Ratchet::prune ? options.completeness : Completeness::part_of_build;
  const Coverage coverage(measurements, std::move(cautious));
  const BuildMatch build = match_build(
      baseline, present.rows(), {policy, [&](const BaselineRow& row) { return coverage.absence_of(row); }});
  Updater updater(baseline, policy, only, coverage, options.completeness != Completeness::whole_build);
  updater.note_callees(measurements.kernels);
  const auto step = action == Ratchet::accept    ? &Updater::accept
                    : action == Ratchet::tighten ? &Updater::tighten
                                                 : &Updater::prune;
  for (const ScopeMatch& scope : build.scopes) {
    (updater.*step)(scope);
  }
  return updater.finish();
}

BaselineUpdate count_changes(Baseline before, Baseline rows) {
  BaselineUpdate update{std::move(rows)};
  normalise(before);
  for (const BaselineRow& row : update.rows) {
    const BaselineRow* twin = row_with_key(before, row);
    update.added += twin == nullptr ? 1 : 0;
    update.changed += twin != nullptr && (!same_facts(*twin, row) || twin->usage != row.usage) ? 1 : 0;
  }
  update.removed = std::ssize(before) + update.added - std::ssize(update.rows);
  return update;
}

} // namespace

bool RowSelection::picks(std::string_view name, std::string_view in_source) const {
  return (!source || matches_path(*source, in_source)) && (!kernel || kernel->matches(MatchableName(name)));
}

BaselineUpdate update_baseline(const Baseline& baseline, const Measurements& measurements,
                               const BaselinePolicy& policy, Ratchet action, const RowSelection& only,
                               const CoverageOptions& options) {
  if (!measurements.run) {
    return count_changes(baseline, updated_rows(baseline, measurements, policy, action, only, options));
  }
  // An autotuner that remembers its winner does not run the other candidates again.
  CoverageOptions of_run = options;
  of_run.may_lack_members =
      options.may_lack_members || (action != Ratchet::prune && measurements.is_only_profile());
  Baseline rows =
      updated_rows(baseline, without_built_kernels(measurements, baseline), policy, action, only, of_run);
  if (action == Ratchet::accept) {
    const bool is_whole_run =
        options.completeness == Completeness::whole_build && measurements.run->is_whole();
    learn_launches(rows, measurements, only, is_whole_run);
  }
  return count_changes(baseline, std::move(rows));
}

} // namespace kb
