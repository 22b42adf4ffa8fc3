#include "budget/judge.hpp"

#include "budget/coverage.hpp"
#include "budget/finding_text.hpp"
#include "budget/kernel_check.hpp"
#include "budget/policies.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

using Status = Assessment::Status;

constexpr std::size_t k_max_change_notes = 20;

/// What changed between the nearest recorded scope and one that has no rows.
std::vector<std::string> change_notes(const ScopeRows& scope, const BaselinePolicy& policy) {
  const Pairing pairing = pair_rows(scope.earlier, scope.present, {.policy = policy, .loose = true});
  std::vector<std::pair<bool, std::string>> changed; // Those that did not grow sort last.
  std::int64_t added = 0;
  for (std::size_t i = 0; i < scope.present.size(); ++i) {
    const BaselineRow& row = *scope.present[i];
    const BaselineRow* before = pairing.matches[i].row;
    added += before == nullptr && !row.is_function ? 1 : 0;
    const auto changes = before == nullptr ? std::vector<Change>() : changes_between(*before, row, policy);
    std::vector<std::string> parts;
    std::ranges::transform(changes, std::back_inserter(parts), &Change::text);
    if (!changes.empty()) {
      changed.emplace_back(std::ranges::none_of(changes, &Change::is_growth),
                           sprint("  {}: {}", printable(short_name(row.name)), join(parts, ", ")));
    }
  }
  std::ranges::sort(changed);
  const auto worse = std::ranges::count(changed, false, &std::pair<bool, std::string>::first);
  std::vector<std::string> notes{
      sprint("against the nearest that it has ({}): {} worse, {} better, {} new, {} gone",
             scope.nearest.value_or(Scope{}).text(), worse, std::ssize(changed) - worse, added,
             pairing.vanished.size())};
  for (std::size_t i = 0; i < std::min(changed.size(), k_max_change_notes); ++i) {
    notes.push_back(changed[i].second);
  }
  if (changed.size() > k_max_change_notes) {
    notes.push_back(
        sprint("  and {} more, which `kernel-budget diff` lists", changed.size() - k_max_change_notes));
  }
  return notes;
}

/// Accepting part of a build makes its toolkit a recorded one. The kernels left out must not pass as new if
/// they are worse than under the toolkit before.
ScopeRows unrecorded_part(const ScopeRows& scope, const Pairing& pairing, const BaselinePolicy& policy) {
  Rows left_out;
  for (std::size_t i = 0; i < scope.present.size(); ++i) {
    if (pairing.matches[i].row == nullptr) {
      left_out.push_back(scope.present[i]);
    }
  }
  ScopeRows part{scope.scope};
  const Pairing across =
      pair_rows(scope.other_toolkit, left_out, {policy, [](const std::string&) { return false; }});
  for (std::size_t i = 0; i < left_out.size(); ++i) {
    const Match& match = across.matches[i];
    if (match.kind == Match::Kind::sure && !regressions(*match.row, *left_out[i], policy).empty()) {
      part.present.push_back(left_out[i]);
      part.earlier.push_back(match.row);
      part.nearest = scope_of(*match.row);
    }
  }
  return part;
}

class Judge {
public:
  Judge(const Measurements& measurements, const Budget& budget, const JudgeOptions& options)
      : m_measurements(measurements), m_kernels(measurements.kernels), m_budget(budget), m_options(options),
        m_resolver(budget, m_kernels, m_verdict.policies), m_standings(m_kernels.size()) {}

  Verdict run(const Baseline* baseline) {
    if (baseline != nullptr) {
      pair_with(*baseline);
    }
    m_verdict.assessments.resize(m_kernels.size());
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      assess(m_kernels[i], m_resolver.resolve(i), m_standings[i], m_verdict.assessments[i]);
    }
    check_file_advisories();
    report_gaps();
    count_kernels();
    if (m_options.extent != Extent::command) {
      report_on_build();
    }
    for (const Finding& finding : m_verdict.findings) {
      m_verdict.summary.violations += finding.is_violation() ? 1 : 0;
      m_verdict.summary.warnings += !finding.is_error && finding.kind != Finding::Kind::unmeasured ? 1 : 0;
    }
    return std::move(m_verdict);
  }

private:
  void pair_with(const Baseline& baseline) {
    Summary& summary = m_verdict.summary;
    summary.has_baseline = true;
    const PresentRows present = present_rows(m_kernels, m_budget.check_debug_builds);
    Coverage coverage(m_measurements, m_budget, m_options);
    const PairingOptions options{m_budget.baseline,
                                 [&](const std::string& source) { return coverage.speaks_for(source); }};
    std::vector<Standing> standings(present.rows.size());
    for (const ScopeRows& scope : split_into_scopes(baseline, present.rows, m_verdict.merged_rows)) {
      const Pairing pairing = pair_rows(scope.recorded ? scope.earlier : Rows(), scope.present, options);
      for (std::size_t i = 0; i < scope.present.size(); ++i) {
        standings[static_cast<std::size_t>(scope.present[i] - present.rows.data())] = {pairing.matches[i],
                                                                                       !scope.recorded};
        const Match& match = pairing.matches[i];
        const BaselineRow& row = *scope.present[i];
        summary.added += match.row == nullptr && !row.is_function ? 1 : 0;
        summary.moved += match.kind == Match::Kind::sure && !row.source.empty() &&
                                 !match.row->source.empty() && match.row->source != row.source
                             ? 1
                             : 0;
      }
      summary.stale += std::ssize(pairing.vanished);
      if (m_options.extent != Extent::command) {
        report_unrecorded(scope.recorded ? unrecorded_part(scope, pairing, m_budget.baseline) : scope,
                          scope.recorded);
      }
    }
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      if (present.row_of_kernel[i] != PresentRows::k_none) {
        m_standings[i] = standings[present.row_of_kernel[i]];
      }
    }
    report_shadowed(present);
  }

  /// Namesakes of no known source share a row, so growth of the lesser one cannot be seen.
  void report_shadowed(const PresentRows& present) {
    std::vector<const Kernel*> shadowed;
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      const Kernel& kernel = m_kernels[i];
      m_standings[i].shadowed =
          kernel.source.empty() && !kernel.is_function && m_standings[i].match.row != nullptr &&
          keyless_row_of(kernel).figures != present.rows[present.row_of_kernel[i]].figures;
      if (m_standings[i].shadowed) {
        shadowed.push_back(&kernel);
      }
    }
    if (!shadowed.empty() && m_options.extent != Extent::command) {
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

  void add(Finding finding) {
    if (finding.kind == Finding::Kind::unmeasured) {
      ++m_verdict.summary.unmeasured;
      finding.is_error = m_budget.unmeasured == Level::error;
      if (m_budget.unmeasured == Level::allow) {
        return;
      }
    }
    m_verdict.findings.push_back(std::move(finding));
  }

  void assess(const Kernel& kernel, const Policy& policy, const Standing& standing, Assessment& assessment) {
    assessment.policy = &policy;
    assessment.baseline = standing.match.kind == Match::Kind::sure ? standing.match.row : nullptr;
    assessment.demand =
        demand_of(kernel, m_options.block_size ? m_options.block_size : policy.block_size.value,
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
    KernelResult result = check_kernel(kernel, assessment, standing, m_budget, m_options.extent);
    assessment.status = result.excused ? Status::excused : Status::ok;
    m_verdict.summary.excused += result.excused ? 1 : 0;
    m_verdict.summary.improved += result.improved ? 1 : 0;
    const std::size_t first = m_verdict.findings.size();
    for (Finding& finding : result.findings) {
      add(std::move(finding));
    }
    for (const Finding& finding : std::span(m_verdict.findings).subspan(first)) {
      assessment.status = std::max(assessment.status, finding.is_error ? Status::violation : Status::warning);
    }
    if (kernel.provisional && !kernel.is_function && m_options.extent != Extent::command) {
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
    for (const Unmeasured& gap : m_measurements.unmeasured) {
      if (gap.kind == Gap::not_built) {
        ++m_verdict.summary.not_built;
      } else if (gap.kind == Gap::no_figures || m_options.extent != Extent::command) {
        const bool fatal = gap.kind == Gap::no_record && m_options.extent == Extent::whole;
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

  void count_kernels() {
    Summary& summary = m_verdict.summary;
    std::set<std::string_view> architectures;
    const Kernel* counted[3] = {};
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      const Kernel& kernel = m_kernels[i];
      const auto group = static_cast<std::size_t>(std::min(m_verdict.assessments[i].status, Status::ok));
      if (kernel.is_function) {
        continue;
      }
      if (const Kernel* last = std::exchange(counted[group], &kernel);
          last == nullptr || last->symbol != kernel.symbol || last->source != kernel.source) {
        ++*std::array{&summary.debug_skipped, &summary.ignored, &summary.kernels}[group];
      }
      architectures.insert(kernel.arch);
    }
    summary.architectures = std::ssize(architectures);
  }

  void report_on_build() {
    const Summary& summary = m_verdict.summary;
    const bool whole = m_options.extent == Extent::whole;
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
                          : "no kernels to check; give a build that ran through kernel-budget, a binary, or "
                            "a log of a build with -Xptxas -v"});
    }
  }

  const Measurements& m_measurements;
  const std::vector<Kernel>& m_kernels;
  const Budget& m_budget;
  const JudgeOptions& m_options;
  Verdict m_verdict;
  PolicyResolver m_resolver;
  std::vector<Standing> m_standings;
  std::vector<Finding> m_baseline_gaps;
  std::map<std::string_view, std::vector<const Kernel*>> m_unlinked;
};

} // namespace

Verdict judge(const Measurements& measurements, const Budget& budget, const Baseline* baseline,
              const JudgeOptions& options) {
  return Judge(measurements, budget, options).run(baseline);
}

} // namespace kb
