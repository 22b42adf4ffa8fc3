#include "budget/judge.hpp"

#include "baseline/relatives.hpp"
#include "baseline/signature.hpp"
#include "budget/baseline_findings.hpp"
#include "budget/finding_text.hpp"
#include "budget/kernel_check.hpp"
#include "budget/launches.hpp"
#include "budget/policies.hpp"
#include "budget/triton_check.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <set>

namespace kb {

namespace {

using Status = Assessment::Status;

bool has_moved(const BaselineRow& row, const Match& match) {
  if (!match.continues()) {
    return false;
  }
  return match.is_successor ||
         (!row.source.empty() && !match.row->source.empty() && match.row->source != row.source);
}

/// The kernels that have one doubt.
struct Doubted {
  std::vector<const Kernel*> kernels;
  bool is_open = false; ///< Some are in doubt against the baseline; the others only against a rule.
};

class Judge {
public:
  Judge(const Measurements& measurements, const Budget& budget, const JudgeOptions& options)
      : m_measurements(measurements), m_kernels(measurements.kernels), m_budget(budget), m_options(options),
        m_resolver(budget, m_kernels, m_verdict.policies) {}

  Verdict run(const Baseline* baseline) {
    if (baseline != nullptr) {
      pair_with(*baseline);
    }
    m_verdict.assessments.resize(m_kernels.size());
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      compare_kernel(i, m_verdict.assessments[i]);
    }
    collect_names();
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      assess(m_kernels[i], m_verdict.assessments[i]);
    }
    if (baseline != nullptr && !m_budget.check_debug_builds) {
      note_debug_builds(*baseline);
    }
    check_file_advisories();
    report_gaps();
    report_doubts();
    report_unrecorded();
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
    if (baseline != nullptr && !m_verdict.findings.empty()) {
      mark_namesakes(*baseline);
    }
    write_messages(m_verdict);
    return std::move(m_verdict);
  }

private:
  void pair_with(const Baseline& baseline) {
    Summary& summary = m_verdict.summary;
    summary.has_baseline = true;
    m_has_rows = !baseline.empty() || m_options.has_partial_baseline;
    m_verdict.present = PresentRows(m_measurements, m_budget.check_debug_builds);
    const Baseline& rows = m_verdict.present.rows();
    const Coverage coverage(m_measurements, coverage_of(m_options, m_budget));
    m_verdict.build =
        match_build(baseline, rows,
                    {m_budget.baseline, [&](const BaselineRow& row) { return coverage.absence_of(row); },
                     m_options.completeness == Completeness::one_command});
    m_matches.resize(rows.size());
    for (const ScopeMatch& scope : m_verdict.build.scopes) {
      for (std::size_t i = 0; i < scope.present.size(); ++i) {
        const Match& match = scope.matches[i];
        const BaselineRow& row = *scope.present[i];
        m_matches[static_cast<std::size_t>(&row - rows.data())] = &match;
        summary.added += match.is_new() && !row.is_function ? 1 : 0;
        summary.moved += has_moved(row, match) ? 1 : 0;
      }
      if (!scope.recorded) {
        m_unrecorded[scope.scope] = false;
      }
      summary.stale += scope.recorded ? std::ssize(scope.vanished) : 0;
    }
  }

  void compare_kernel(std::size_t index, Assessment& assessment) {
    const Kernel& kernel = m_kernels[index];
    const Policy& policy = *(assessment.policy = &m_resolver.resolve(index));
    const auto place = m_verdict.summary.has_baseline ? m_verdict.present.place_of(index) : std::nullopt;
    assess_launches(kernel, place ? m_matches[*place] : nullptr, m_options.block_size,
                    m_options.dynamic_shared_memory, assessment);
    if (!place) {
      return;
    }
    // A rule about advisories holds with or without a row.
    Terms terms{.policy = m_budget.baseline,
                .demand = assessment.demand,
                .is_grid_known = assessment.usual_launch.grid[0] != 0,
                .compares_advisories = !policy.advisories.value,
                .completeness = m_options.completeness,
                .has_rows = m_has_rows};
    for (const auto& [cause, stance] : policy.stances) {
      if (stance.value == Stance::allow) {
        terms.allowed_causes.insert(cause);
      }
    }
    assessment.row = &m_verdict.present.own_row(index);
    assessment.comparison = compare(*assessment.row, *m_matches[*place], terms);
  }

  void collect_names() {
    Labels& labels = m_verdict.labels = Labels(m_kernels);
    for (const std::string& name : m_options.other_names) {
      labels.add(name);
    }
    for (const Assessment& assessment : m_verdict.assessments) {
      if (!assessment.comparison) {
        continue;
      }
      const Match& match = assessment.comparison->match;
      if (match.row != nullptr && match.row->name != assessment.row->name &&
          !differ_in_parameters_alone(match.row->name, assessment.row->name)) {
        labels.add(match.row->name);
      }
      if (const auto* added = std::get_if<NewKernel>(&assessment.comparison->standing);
          added != nullptr && added->outlier != nullptr) {
        labels.add(match.relatives->largest[added->outlier->id]->name);
      }
    }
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

  void assess(const Kernel& kernel, Assessment& assessment) {
    const bool judged_with_callers =
        kernel.called || (kernel.is_function && kernel.provisional && m_options.link_follows);
    if (judged_with_callers || (kernel.debug && !m_budget.check_debug_builds)) {
      assessment.status = Status::skipped;
      return;
    }
    if (assessment.policy->ignore.value == true) {
      assessment.status = Status::ignored;
      return;
    }
    KernelResult result = check_kernel(kernel, assessment, m_budget.baseline, m_verdict.labels);
    if (kernel.lost_autotuning()) {
      assessment.status = Status::skipped;
      std::ranges::move(warnings_for_loser(std::move(result.findings)),
                        std::back_inserter(m_verdict.findings));
      return;
    }
    assessment.status = result.excused ? Status::excused : Status::ok;
    m_verdict.summary.excused += result.excused ? 1 : 0;
    const std::size_t first = m_verdict.findings.size();
    for (Finding& finding : result.findings) {
      add(std::move(finding));
    }
    for (const Finding& finding : std::span(m_verdict.findings).subspan(first)) {
      assessment.status = std::max(assessment.status, finding.is_error ? Status::violation : Status::warning);
    }
    if (assessment.comparison) {
      note_changes(kernel, *assessment.comparison);
    }
    if (!kernel.is_function) {
      note_doubts(kernel, assessment);
    }
  }

  void note_changes(const Kernel& kernel, const Comparison& comparison) {
    m_verdict.summary.improved += comparison.is_better ? 1 : 0;
    if (!comparison.drift.empty()) {
      std::vector<std::string> parts;
      std::ranges::transform(comparison.drift, std::back_inserter(parts), &Change::text);
      m_verdict.drifts.push_back({&kernel, join(parts, ", ")});
      ++m_verdict.summary.drifted;
    }
  }

  void note_doubts(const Kernel& kernel, const Assessment& assessment) {
    const auto* doubt =
        assessment.comparison ? std::get_if<NotCompared>(&assessment.comparison->standing) : nullptr;
    m_verdict.summary.not_compared += doubt != nullptr ? 1 : 0;
    const bool is_open = doubt != nullptr && !doubt->is_accepted;
    if (is_open && doubt->reason == Doubt::no_rows && m_unrecorded.contains(scope_of(*assessment.row))) {
      m_unrecorded[scope_of(*assessment.row)] = true;
    } else if (is_open) {
      m_doubted[doubt->reason].kernels.push_back(&kernel);
      m_doubted[doubt->reason].is_open = true;
    }
    const auto is_said = [&](Doubt reason) { return is_open && doubt->reason == reason; };
    if (kernel.provisional) {
      const bool is_only_counted =
          doubt != nullptr && doubt->is_accepted && m_budget.unmeasured != Level::error;
      if (m_options.completeness != Completeness::one_command && !is_said(Doubt::unlinked) &&
          !is_only_counted) {
        m_unlinked[kernel.source].push_back(&kernel);
      }
    } else if (const auto spot = assessment.policy->has_stances() ? blind_spot_in_code(kernel) : std::nullopt;
               spot && !is_said(doubt_of(*spot))) {
      m_doubted[doubt_of(*spot)].kernels.push_back(&kernel);
    }
  }

  /// A debug build is skipped in silence unless it has taken the place of a build that has rows.
  void note_debug_builds(const Baseline& baseline) {
    std::multimap<std::pair<std::string_view, std::string_view>, const Kernel*>
        skipped; // By source and variant.
    for (std::size_t i = 0; i < m_kernels.size(); ++i) {
      const Kernel& kernel = m_kernels[i];
      if (kernel.debug && !kernel.is_function && m_verdict.assessments[i].policy->ignore.value != true) {
        skipped.insert({{kernel.source, kernel.variant}, &kernel});
      }
    }
    for (const BaselineRow& row : m_verdict.present.rows()) {
      skipped.erase({row.source, row.variant});
    }
    for (const BaselineRow& row : baseline) {
      while (const auto entry = skipped.extract({row.source, row.variant})) {
        m_doubted[Doubt::debug_build].kernels.push_back(entry.mapped());
        m_doubted[Doubt::debug_build].is_open = true;
      }
    }
  }

  /// A build is only told. Under hazards = "error", `check` cannot tell until the doubt is cured or accepted.
  void report_doubts() {
    const bool is_strict = m_budget.baseline.strictest_hazard_level() == Level::error;
    for (const auto& [reason, doubted] : m_doubted) {
      const bool is_violation =
          is_strict && m_budget.unmeasured == Level::error && reason >= Doubt::unknown_figure;
      const bool is_unmeasured = !doubted.is_open || is_violation;
      Finding finding = doubt_finding(
          reason, is_unmeasured ? Finding::Kind::unmeasured : Finding::Kind::not_compared, doubted.kernels);
      const Completeness needed =
          reason == Doubt::unlinked ? Completeness::whole_build : Completeness::part_of_build;
      finding.is_error = is_strict && m_options.completeness >= needed;
      add(std::move(finding));
    }
  }

  /// A compile that could compare its kernels with a nearby scope has nothing to say.
  void report_unrecorded() {
    const bool is_compile = m_options.completeness == Completeness::one_command;
    const fs::path file = m_budget.baseline.file.lexically_relative(m_budget.path.parent_path());
    for (const ScopeMatch& scope : m_verdict.build.scopes) {
      if (scope.recorded || std::ranges::all_of(scope.present, &BaselineRow::is_function) ||
          (is_compile && !m_unrecorded[scope.scope])) {
        continue;
      }
      const std::string cause = m_has_rows ? "" : ", as it is missing or empty";
      add({.kind = Finding::Kind::no_baseline,
           .is_error = !is_compile && m_budget.baseline.missing == Level::error,
           .message = sprint("the baseline has no rows for {}{}", scope.scope.text(), cause),
           .place = Location{file},
           .arch = scope.scope.arch,
           .notes = scope.nearest
                        ? std::vector{sprint("its kernels are compared with the nearest that it has ({})",
                                             scope.nearest->text())}
                        : std::vector<std::string>()});
    }
  }

  /// So that the command which a message suggests can name the source too.
  void mark_namesakes(const Baseline& baseline) {
    std::map<std::string_view, std::set<std::string_view>> sources; // By the name of a template.
    for (const Baseline* rows : {&baseline, &m_verdict.present.rows()}) {
      for (const BaselineRow& row : *rows) {
        if (!row.source.empty()) {
          sources[signature_of(row.name).base].insert(row.source);
        }
      }
    }
    for (Finding& finding : m_verdict.findings) {
      const std::string name = finding.kernel == nullptr ? "" : identity(finding.kernel->name);
      const auto found = sources.find(signature_of(name).base);
      finding.has_namesake = found != sources.end() && found->second.size() > 1;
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
    if (m_measurements.run) {
      std::ranges::move(check_run(*m_measurements.run, m_verdict.build),
                        std::back_inserter(m_verdict.findings));
    }
    const bool whole =
        m_options.completeness == Completeness::whole_build && !m_measurements.is_only_profile();
    for (auto& findings : {m_resolver.undecided(), whole ? m_resolver.unmatched() : std::vector<Finding>()}) {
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
  bool m_has_rows = false;
  std::vector<const Match*> m_matches; ///< For each present row.
  std::map<std::string_view, std::vector<const Kernel*>> m_unlinked;
  std::map<Doubt, Doubted> m_doubted;
  std::map<Scope, bool>
      m_unrecorded; ///< The scopes with no rows, and whether that left a kernel not compared.
};

} // namespace

Verdict judge(const Measurements& measurements, const Budget& budget, const Baseline* baseline,
              const JudgeOptions& options) {
  return Judge(measurements, budget, options).run(baseline);
}

} // namespace kb
