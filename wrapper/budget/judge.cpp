#include "budget/judge.hpp"

#include "baseline/coverage.hpp"
#include "baseline/unrecorded.hpp"
#include "budget/finding_text.hpp"
#include "budget/hazard_check.hpp"
#include "budget/kernel_check.hpp"
#include "budget/policies.hpp"
#include "budget/triton_check.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

using Status = Assessment::Status;

bool has_moved(const BaselineRow& row, const Match& match) {
  if (match.kind != Match::Kind::sure) {
    return false;
  }
  return match.is_successor ||
         (!row.source.empty() && !match.row->source.empty() && match.row->source != row.source);
}

class Judge {
public:
  Judge(const Measurements& measurements, const Budget& budget, const JudgeOptions& options)
      : m_measurements(measurements), m_kernels(measurements.kernels), m_budget(budget), m_options(options),
        m_resolver(budget, m_kernels, m_verdict.policies), m_matches(m_kernels.size()) {}

  Verdict run(const Baseline* baseline) {
    if (baseline != nullptr) {
      pair_with(*baseline);
    }
    collect_names();
    m_verdict.assessments.resize(m_kernels.size());
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      assess(m_kernels[i], m_resolver.resolve(i), m_matches[i], m_verdict.assessments[i]);
    }
    check_file_advisories();
    report_gaps();
    report_unchecked_hazards();
    count_kernels();
    if (m_options.completeness != Completeness::one_command) {
      report_on_build();
    }
    m_verdict.summary.enforces_nothing =
        !m_budget.path.empty() && !m_budget.has_limits() && baseline == nullptr;
    for (const Finding& finding : m_verdict.findings) {
      m_verdict.summary.violations += finding.is_violation() ? 1 : 0;
      m_verdict.summary.warnings += !finding.is_error && finding.kind != Finding::Kind::unmeasured ? 1 : 0;
    }
    write_messages(m_verdict);
    return std::move(m_verdict);
  }

private:
  void pair_with(const Baseline& baseline) {
    Summary& summary = m_verdict.summary;
    summary.has_baseline = true;
    const PresentRows present = present_rows(m_kernels, m_budget.check_debug_builds);
    Coverage coverage(m_measurements, coverage_of(m_options, m_budget));
    const PairingOptions options{m_budget.baseline,
                                 [&](const std::string& source) { return coverage.shows_all_of(source); },
                                 m_options.may_lack_members};
    std::vector<BaselineMatch> by_row(present.rows.size());
    for (const ScopeRows& scope : split_into_scopes(baseline, present.rows, m_verdict.merged_rows)) {
      const Rows earlier = scope.recorded ? scope.earlier : Rows();
      const Pairing pairing = pair_rows(earlier, scope.present, options);
      const std::vector<Outlier> outliers = find_outliers(earlier, scope.present, pairing);
      for (std::size_t i = 0; i < scope.present.size(); ++i) {
        const Match& match = pairing.matches[i];
        const BaselineRow& row = *scope.present[i];
        by_row[static_cast<std::size_t>(&row - present.rows.data())] = {
            .match = match, .unrecorded = !scope.recorded, .outlier = outliers[i]};
        summary.added += match.is_new() && !row.is_function ? 1 : 0;
        summary.moved += has_moved(row, match) ? 1 : 0;
      }
      summary.stale += std::ssize(pairing.vanished);
      if (m_options.completeness != Completeness::one_command) {
        report_unrecorded(scope.recorded ? unrecorded_part(scope, pairing, m_budget.baseline) : scope,
                          scope.recorded);
      }
    }
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      if (present.row_of_kernel[i] != PresentRows::k_none) {
        m_matches[i] = by_row[present.row_of_kernel[i]];
      }
    }
    report_shadowed(present);
  }

  void collect_names() {
    Labels& labels = m_verdict.labels = Labels(m_kernels);
    for (const std::string& name : m_options.other_names) {
      labels.add(name);
    }
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      for (const BaselineRow* row : {m_matches[i].match.row, m_matches[i].outlier.sibling}) {
        if (row != nullptr && row->name != m_kernels[i].name) {
          labels.add(row->name);
        }
      }
    }
  }

  /// Namesakes of no known source share a row, so growth of the lesser one cannot be seen.
  void report_shadowed(const PresentRows& present) {
    std::vector<const Kernel*> shadowed;
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      const Kernel& kernel = m_kernels[i];
      m_matches[i].shadowed = kernel.source.empty() && !kernel.is_function && !m_matches[i].match.is_new() &&
                              figures_of(kernel) != present.rows[present.row_of_kernel[i]].figures;
      if (m_matches[i].shadowed) {
        shadowed.push_back(&kernel);
      }
    }
    if (!shadowed.empty() && m_options.completeness != Completeness::one_command) {
      m_baseline_gaps.push_back(
          finding_about(*shadowed[0], Finding::Kind::unmeasured,
                        sprint("was compared only with a larger kernel of its name{}: this input names no "
                               "sources to keep them apart; a build directory does",
                               shadowed.size() > 1 ? sprint(", like {} more", shadowed.size() - 1) : "")));
    }
  }

  void report_unrecorded(const ScopeRows& scope, bool in_part) {
    if (std::ranges::all_of(scope.present, &BaselineRow::is_function)) {
      return;
    }
    const std::string which = in_part ? count_of(std::ssize(scope.present), "kernel") + " under " : "";
    m_baseline_gaps.push_back(
        {.kind = Finding::Kind::no_baseline,
         .is_error = m_budget.baseline.missing == Level::error,
         .message = sprint("the baseline has no rows for {}{}", which, scope.scope.text()),
         .place = Location{m_budget.baseline.file.lexically_relative(m_budget.path.parent_path())},
         .arch = scope.scope.arch,
         .notes = scope.nearest ? change_notes(scope, m_budget.baseline) : std::vector<std::string>()});
  }

  void add(Finding finding, bool gap_may_fail = true) {
    if (finding.kind == Finding::Kind::unmeasured) {
      ++m_verdict.summary.unmeasured;
      finding.is_error = gap_may_fail && m_budget.unmeasured == Level::error;
      if (m_budget.unmeasured == Level::allow) {
        return;
      }
    }
    m_verdict.findings.push_back(std::move(finding));
  }

  void assess(const Kernel& kernel, const Policy& policy, const BaselineMatch& recorded,
              Assessment& assessment) {
    assessment.policy = &policy;
    assessment.baseline = recorded.match.kind == Match::Kind::sure ? recorded.match.row : nullptr;
    assessment.is_new = m_verdict.summary.has_baseline && recorded.match.is_new();
    assessment.demand =
        demand_of(kernel, m_options.block_size ? m_options.block_size : policy.block_size_of(kernel).value,
                  m_options.dynamic_shared_memory ? m_options.dynamic_shared_memory
                                                  : policy.dynamic_shared_memory.value);
    if (assessment.demand && assessment.demand->block_size > 0) {
      assessment.occupancy = occupancy(*assessment.demand);
    }
    const bool judged_with_callers =
        kernel.called || (kernel.is_function && kernel.provisional && m_options.link_follows);
    if (judged_with_callers || (kernel.debug && !m_budget.check_debug_builds)) {
      assessment.status = Status::skipped;
      return;
    }
    if (policy.ignore.value == true) {
      assessment.status = Status::ignored;
      return;
    }
    KernelResult result =
        check_kernel(kernel, assessment, recorded, m_budget, m_options.completeness, m_verdict.labels);
    if (kernel.lost_autotuning()) {
      assessment.status = Status::skipped;
      std::ranges::move(warnings_for_loser(std::move(result.findings)),
                        std::back_inserter(m_verdict.findings));
      return;
    }
    assessment.status = result.excused ? Status::excused : Status::ok;
    m_verdict.summary.excused += result.excused ? 1 : 0;
    m_verdict.summary.improved += result.improved ? 1 : 0;
    if (!result.drift.empty()) {
      m_verdict.drifts.push_back({&kernel, std::move(result.drift)});
      ++m_verdict.summary.drifted;
    }
    if (result.unchecked) {
      m_unchecked[{*result.unchecked, result.hazards_are_asked_for}].push_back(&kernel);
    }
    const std::size_t first = m_verdict.findings.size();
    for (Finding& finding : result.findings) {
      add(std::move(finding));
    }
    for (const Finding& finding : std::span(m_verdict.findings).subspan(first)) {
      assessment.status = std::max(assessment.status, finding.is_error ? Status::violation : Status::warning);
    }
    if (kernel.provisional && !kernel.is_function && m_options.completeness != Completeness::one_command) {
      m_unlinked[kernel.source].push_back(&kernel);
    }
  }

  /// An advisory that names no kernel is held to the strictest level among the kernels that it could be
  /// about.
  void check_file_advisories() {
    for (const FileAdvisory& remark : m_measurements.advisories) {
      const Policy* strictest = nullptr;
      for (std::size_t i = 0; i < m_kernels.size(); ++i) {
        const Assessment& assessment = m_verdict.assessments[i];
        if (m_kernels[i].source == remark.source &&
            (remark.arch.empty() || m_kernels[i].arch == remark.arch) && assessment.status >= Status::ok &&
            (strictest == nullptr || assessment.policy->advisories.value > strictest->advisories.value)) {
          strictest = assessment.policy;
        }
      }
      if (strictest != nullptr && strictest->advisories.value > Level::allow) {
        add({.kind = Finding::Kind::advisory,
             .is_error =
                 strictest->advisories.value == Level::error && strictest->severity.value != Level::warn,
             .message =
                 printable(sprint("ptxas advisory {}{}: {}", remark.advisory.code,
                                  remark.arch.empty() ? "" : " [" + remark.arch + "]", remark.advisory.text)),
             .place = Location{remark.source},
             .arch = remark.arch,
             .rule_line = strictest->advisories.line,
             .reason = strictest->advisories.reason});
      }
    }
  }

  void report_gaps() {
    m_verdict.left_out = m_measurements.left_out;
    std::set<std::string_view> ignored;
    for (const Unmeasured& gap : m_measurements.unmeasured) {
      if (gap.kind == Gap::not_built) {
        ++m_verdict.summary.not_built;
      } else if (const Rule* rule = m_resolver.rule_that_ignores(gap.source)) {
        if (ignored.insert(gap.source).second) {
          m_verdict.left_out.push_back({gap.source, "the budget ignores it: " + rule->policy.ignore.reason});
        }
      } else if (gap.kind == Gap::no_figures || m_options.completeness != Completeness::one_command) {
        const bool fatal = gap.kind == Gap::no_record && m_options.completeness == Completeness::whole_build;
        m_verdict.summary.unmeasured += fatal ? 1 : 0;
        add({.kind = fatal ? Finding::Kind::no_record : Finding::Kind::unmeasured,
             .message = printable(
                 sprint("unmeasured{}: {}", gap.arch.empty() ? "" : " [" + gap.arch + "]", gap.reason)),
             .place = Location{gap.source},
             .arch = gap.arch});
      }
    }
    for (const auto& [source, kernels] : m_unlinked) {
      const std::string others = kernels.size() > 1 ? sprint(", like {} more here", kernels.size() - 1) : "";
      add(finding_about(*kernels[0], Finding::Kind::unmeasured,
                        sprint("is unmeasured{}: {}", others, k_unlinked_reason)));
      m_verdict.summary.unmeasured += std::ssize(kernels) - 1;
    }
  }

  /// It is an error only where the budget asks for hazards, so that nobody's build fails by upgrading.
  void report_unchecked_hazards() {
    for (const auto& [kind, kernels] : m_unchecked) {
      const auto [reason, is_asked_for] = kind;
      if (reason != Unchecked::not_recorded || m_options.completeness != Completeness::one_command) {
        add(unchecked_hazards(reason, kernels), is_asked_for);
      }
    }
  }

  /// A kernel counts once however many architectures it has; its entries lie next to each other.
  void count_kernels() {
    Summary& summary = m_verdict.summary;
    std::set<std::string_view> architectures;
    std::map<const std::int64_t*, const Kernel*> last_counted;
    const auto count_once = [&](std::int64_t& count, const Kernel& kernel) {
      const Kernel* previous = std::exchange(last_counted[&count], &kernel);
      if (previous == nullptr || previous->symbol != kernel.symbol || previous->name != kernel.name ||
          previous->source != kernel.source) {
        ++count;
      }
    };
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      const Kernel& kernel = m_kernels[i];
      if (kernel.is_function) {
        continue;
      }
      count_once(count_for(kernel, m_verdict.assessments[i].status), kernel);
      if (kernel.estimated) {
        count_once(summary.estimated, kernel);
      }
      architectures.insert(kernel.arch);
    }
    summary.architectures = std::ssize(architectures);
  }

  std::int64_t& count_for(const Kernel& kernel, Status status) {
    switch (status) {
    case Status::skipped:
      return kernel.lost_autotuning() ? m_verdict.summary.lost_autotuning : m_verdict.summary.debug_skipped;
    case Status::ignored:
      return m_verdict.summary.ignored;
    default:
      return m_verdict.summary.kernels;
    }
  }

  void report_on_build() {
    const Summary& summary = m_verdict.summary;
    const bool whole = m_options.completeness == Completeness::whole_build;
    for (auto& findings :
         {m_resolver.undecided(), whole ? m_resolver.unmatched() : std::vector<Finding>(), m_baseline_gaps}) {
      for (Finding finding : findings) {
        if (finding.kind == Finding::Kind::unmatched && summary.not_built > 0) {
          finding.notes.push_back(
              sprint("it may be for the {} not built yet", count_of(summary.not_built, "object")));
        }
        add(std::move(finding));
      }
    }
    if (summary.kernels + summary.ignored == 0) {
      add({.kind = Finding::Kind::no_kernels,
           .message = summary.debug_skipped > 0
                          ? "no kernels to check: all are debug builds (-G); check a release build, or set "
                            "debug_builds = \"check\""
                          : sprint("no kernels to check; {}", k_give_kernels)});
    }
  }

  const Measurements& m_measurements;
  const std::vector<Kernel>& m_kernels;
  const Budget& m_budget;
  const JudgeOptions& m_options;
  Verdict m_verdict;
  PolicyResolver m_resolver;
  std::vector<BaselineMatch> m_matches;
  std::vector<Finding> m_baseline_gaps;
  std::map<std::string_view, std::vector<const Kernel*>> m_unlinked;
  std::map<std::pair<Unchecked, bool>, std::vector<const Kernel*>> m_unchecked;
};

} // namespace

Verdict judge(const Measurements& measurements, const Budget& budget, const Baseline* baseline,
              const JudgeOptions& options) {
  return Judge(measurements, budget, options).run(baseline);
}

} // namespace kb
