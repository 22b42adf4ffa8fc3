#include "baseline/ratchet.hpp"

#include "baseline/hazard_changes.hpp"
#include "baseline/signature.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kb {

namespace {

/// A figure that was exact and no longer is counts too: recursion has made the stack unbounded, say.
bool is_worse_in_anything(const BaselineRow& before, const BaselineRow& after) {
  if (!hazard_changes(before, after).worse.empty()) {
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

/// A source, and a name without its numbers.
using Group = std::pair<std::string, std::string>;

Group group_of_row(const BaselineRow& row) {
  return {row.source, without_lambda_numbers(row.name)};
}

/// Whether `row` has the number of another block size, `twin`, but was among the `earlier` rows as it is.
/// Those are sorted.
bool is_only_renumbered(const BaselineRow& row, const BaselineRow& twin, const Baseline& earlier) {
  const auto is_it = [&](const BaselineRow& other) {
    return same_facts(other, row) && group_of_row(other) == group_of_row(row);
  };
  return row.tiles != twin.tiles &&
         std::ranges::any_of(std::ranges::equal_range(earlier, row.source, {}, &BaselineRow::source), is_it);
}

class Updater {
public:
  Updater(const Baseline& baseline, const BaselinePolicy& policy, const std::optional<Pattern>& only,
          const Coverage& coverage, bool partial)
      : m_baseline(baseline), m_policy(policy), m_only(only), m_coverage(coverage),
        m_only_raise(only && partial), m_dropped(baseline.size()) {}

  void accept(const ScopeRows& scope, const Pairing& pairing) {
    // Lambdas are compared as a group, so they are recorded as one.
    std::set<Group> groups;
    for (const BaselineRow* row : scope.present) {
      if (is_selected(*row) || (row->is_function && m_callees.contains(row->name))) {
        groups.insert(group_of_row(*row));
        groups.emplace("", without_lambda_numbers(row->name)); // Its row from a log.
      }
    }
    std::vector<bool> accepted(scope.present.size());
    for (std::size_t i = 0; i < scope.present.size(); ++i) {
      const BaselineRow& row = *scope.present[i];
      const Match& match = pairing.matches[i];
      accepted[i] = groups.contains(group_of_row(row));
      if (!accepted[i]) {
        continue;
      }
      const BaselineRow* before = match.kind == Match::Kind::sure ? match.row : nullptr;
      replace(before, scope);
      BaselineRow fresh = tracked(row);
      if (before != nullptr && row.provisional && !before->provisional) {
        // Only the spills are final before the link, and they must be accepted for the build to reach it.
        fresh = renamed(*before, row);
        for (const Metric& metric : metrics()) {
          Reading& figure = fresh.figures[metric.id];
          figure.value =
              metric.is_spill ? std::max(figure.value, row.figures[metric.id].value) : figure.value;
        }
      }
      if (before != nullptr && !before->source.empty() &&
          (m_only_raise || m_coverage.is_incomplete(row.source))) {
        raise_to(fresh, renamed(*before, row));
      }
      // A log, or a build with hazards off, must not cost the row what it knows.
      if (before != nullptr && fresh.hazards.empty() && fresh.provisional == before->provisional) {
        fresh.hazards = before->hazards;
      }
      if (before != nullptr && same_facts(fresh, *before)) {
        fresh.later_facts = before->later_facts;
      }
      if (const auto open = m_open_groups.find(group_of_row(row)); open != m_open_groups.end()) {
        fresh.name =
            before != nullptr ? before->name : with_member_number(open->first.second, ++open->second);
      }
      // A function's row is only there to excuse its spills while its file is compiled alone.
      if (!row.is_function || row.figures[MetricId::spill_bytes].value > 0) {
        m_fresh.push_back(std::move(fresh));
      }
    }
    for (const BaselineRow* row : scope.earlier) {
      if (groups.contains(group_of_row(*row)) && !m_open_groups.contains(group_of_row(*row))) {
        replace(row, scope);
      }
    }
    carry_over_successors(scope, pairing, accepted);
  }

  void tighten(const ScopeRows& scope, const Pairing& pairing) {
    for (std::size_t i = 0; i < scope.present.size(); ++i) {
      const BaselineRow& row = *scope.present[i];
      const BaselineRow* before = pairing.matches[i].row;
      if (pairing.matches[i].kind != Match::Kind::sure || !owns(before, scope)) {
        continue;
      }
      if (!is_selected(row) || m_coverage.is_incomplete(row.source)) {
        if (pairing.matches[i].is_successor) {
          m_fresh.push_back(*before); // Another successor must not lower it under this one.
        }
        continue;
      }
      // Fewer registers with more stack is no improvement, and lowering one figure would fail the way back.
      BaselineRow lowered = *before;
      if (!is_worse_in_anything(*before, row)) {
        for (const Change& change : changes_between(*before, row, m_policy)) {
          lowered.figures[change.metric->id] = change.after;
        }
        if (!hazard_changes(*before, row).better.empty()) {
          lowered.hazards = row.hazards;
        }
      }
      // Several kernels may share a forerunner or a row from a log; normalising keeps the worst of them.
      drop(before, scope);
      m_fresh.push_back(std::move(lowered));
    }
  }

  void prune(const ScopeRows& scope, const Pairing& pairing) {
    for (const BaselineRow* row : pairing.vanished) {
      if (is_selected(*row)) {
        drop(row, scope);
      }
    }
  }

  /// The members of these groups that are not in the input keep their rows, and so their numbers.
  void note_open_groups(const ScopeRows& scope) {
    m_open_groups.clear();
    for (const BaselineRow* row : scope.earlier) {
      if (const std::int64_t number = member_number(row->name); number > 0 || !row->tiles.empty()) {
        std::int64_t& highest = m_open_groups.try_emplace(group_of_row(*row), 1).first->second;
        highest = std::max(highest, number);
      }
    }
  }

  /// A kernel's acceptance covers the functions that it calls.
  void note_callees(const std::vector<Kernel>& kernels) {
    for (const Kernel& kernel : kernels) {
      if (m_only && !kernel.callees.empty() && m_only->matches(kernel)) {
        for (const Callee& callee : kernel.callees) {
          m_callees.insert(identity(demangle(callee.symbol)));
        }
      }
    }
  }

  BaselineUpdate finish() {
    BaselineUpdate update{std::move(m_fresh)};
    for (std::size_t i = 0; i < m_baseline.size(); ++i) {
      if (!m_dropped[i]) {
        update.rows.push_back(m_baseline[i]);
      }
    }
    normalise(update.rows);
    Baseline before = m_baseline;
    normalise(before);
    Labels labels;
    for (const BaselineRow& row : update.rows) {
      labels.add(row.name);
    }
    for (const BaselineRow& row : update.rows) {
      const auto twin = std::ranges::lower_bound(before, row, row_less);
      const bool known = twin != before.end() && same_key(*twin, row);
      update.added += known ? 0 : 1;
      if (known && !is_only_renumbered(row, *twin, before)) {
        note_growth(*twin, row, labels, update.raised);
      }
      update.changed += known && !same_facts(*twin, row) ? 1 : 0;
    }
    update.removed = std::ssize(before) + update.added - std::ssize(update.rows);
    return update;
  }

private:
  /// Once one instance has a row under its new name, the others would look like new instances. So they take
  /// their forerunners' rows along, with the figures as they were.
  void carry_over_successors(const ScopeRows& scope, const Pairing& pairing,
                             const std::vector<bool>& accepted) {
    const auto template_in_source = [](const BaselineRow& row) {
      return std::pair(std::string_view(row.source), signature_of(row.name).base);
    };
    std::set<std::pair<std::string_view, std::string_view>> templates;
    std::vector<std::size_t> left_out;
    for (std::size_t i = 0; i < scope.present.size(); ++i) {
      if (accepted[i]) {
        templates.insert(template_in_source(*scope.present[i]));
      } else if (pairing.matches[i].is_successor && !pairing.matches[i].is_new()) {
        left_out.push_back(i);
      }
    }
    for (const std::size_t i : left_out) {
      const BaselineRow* forerunner = pairing.matches[i].row;
      if (templates.contains(template_in_source(*scope.present[i]))) {
        m_fresh.push_back(renamed(*forerunner, *scope.present[i]));
        replace(forerunner, scope);
      } else if (owns(forerunner, scope)) {
        m_fresh.push_back(*forerunner); // It stays, even if another of its successors has replaced it.
      }
    }
  }

  void note_growth(const BaselineRow& before, const BaselineRow& after, const Labels& labels,
                   std::vector<std::string>& lines) const {
    std::vector<std::string> parts;
    for (const Change& change : changes_between(before, after, m_policy)) {
      if (change.is_growth()) {
        parts.push_back(change.text());
      }
    }
    std::ranges::transform(hazard_changes(before, after).worse, std::back_inserter(parts), change_text);
    if (!parts.empty()) {
      lines.push_back(
          printable(sprint("{}{}: {}", labels.with_arch(after.name, after.arch),
                           after.source.empty() ? "" : " in " + after.source, join(parts, ", "))));
    }
  }

  bool is_selected(const BaselineRow& row) const {
    return !m_only || m_only->matches(MatchableName(row.name));
  }

  /// A log or a binary may be compared with the rows of a real build, but never changes them.
  bool owns(const BaselineRow* row, const ScopeRows& scope) const {
    const std::less<> before;
    const bool stored = row != nullptr && !before(row, m_baseline.data()) &&
                        before(row, m_baseline.data() + m_baseline.size());
    return stored && (scope_of(*row) == scope.scope || row->source.empty());
  }

  void drop(const BaselineRow* row, const ScopeRows& scope) {
    if (owns(row, scope)) {
      m_dropped[static_cast<std::size_t>(row - m_baseline.data())] = true;
    }
  }

  /// A row from a log serves every variant and toolkit, so it stays until a whole build replaces it.
  void replace(const BaselineRow* row, const ScopeRows& scope) {
    if (row != nullptr && (!m_only || scope_of(*row) == scope.scope)) {
      drop(row, scope);
    }
  }

  BaselineRow tracked(BaselineRow row) const {
    for (const Metric& metric : metrics()) {
      row.figures[metric.id] =
          metric.is_spill || m_policy.tracks(metric) ? row.figures[metric.id] : Reading{};
    }
    return row;
  }

  static BaselineRow renamed(const BaselineRow& figures, BaselineRow key) {
    key.figures = figures.figures;
    key.provisional = figures.provisional;
    key.hazards = figures.hazards;
    return key;
  }

  const Baseline& m_baseline;
  const BaselinePolicy& m_policy;
  const std::optional<Pattern>& m_only;
  const Coverage& m_coverage;
  bool m_only_raise; ///< One kernel of one compile: another build of its source may need the rest of the row.
  std::set<std::string> m_callees;
  std::map<Group, std::int64_t> m_open_groups; ///< Each with its highest number.
  std::vector<bool> m_dropped;
  Baseline m_fresh;
};

} // namespace

BaselineUpdate update_baseline(const Baseline& baseline, const Measurements& measurements,
                               const BaselinePolicy& policy, Ratchet action,
                               const std::optional<Pattern>& only, const CoverageOptions& options) {
  const PresentRows present = present_rows(measurements.kernels, options.with_debug);
  // Only `prune` takes the input's word that it is the whole build: one shard's report must not cost
  // another's rows.
  CoverageOptions cautious = options;
  cautious.completeness = action == Ratchet::prune ? options.completeness : Completeness::part_of_build;
  Coverage coverage(measurements, std::move(cautious));
  const PairingOptions pairing_options{
      policy, [&](const std::string& source) { return coverage.shows_all_of(source); },
      options.may_lack_members};
  std::deque<BaselineRow> merged;
  Updater updater(baseline, policy, only, coverage, options.completeness != Completeness::whole_build);
  updater.note_callees(measurements.kernels);
  for (ScopeRows& scope : split_into_scopes(baseline, present.rows, merged)) {
    scope.earlier.resize(scope.recorded ? scope.earlier.size() : 0);
    const Pairing pairing = pair_rows(scope.earlier, scope.present, pairing_options);
    const auto step = action == Ratchet::accept    ? &Updater::accept
                      : action == Ratchet::tighten ? &Updater::tighten
                                                   : &Updater::prune;
    if (action == Ratchet::accept && options.may_lack_members) {
      updater.note_open_groups(scope);
    }
    (updater.*step)(scope, pairing);
  }
  return updater.finish();
}

} // namespace kb
