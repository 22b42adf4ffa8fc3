#include "budget/kernel_check.hpp"

#include "baseline/consequence.hpp"
#include "budget/baseline_findings.hpp"
#include "budget/finding_text.hpp"
#include "budget/hazard_check.hpp"
#include "budget/launches.hpp"
#include "budget/triton_check.hpp"
#include "model/triton_launch.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

class KernelCheck {
public:
  KernelCheck(const Kernel& kernel, const Assessment& assessment, const BaselinePolicy& baseline,
              const Labels& labels)
      : m_kernel(kernel), m_assessment(assessment), m_policy(*assessment.policy),
        m_match(assessment.comparison ? assessment.comparison->match : Match()), m_baseline(baseline),
        m_labels(labels) {}

  KernelResult run() {
    if (m_kernel.triton) {
      check_triton_launch();
    }
    std::ranges::move(check_stances(m_kernel, m_policy), std::back_inserter(m_result.findings));
    for (const Metric& metric : metrics()) {
      if (m_policy.limits[metric.id].value && (metric.is_spill || !m_kernel.is_function)) {
        check_limit(metric, m_policy.limits[metric.id]);
      }
    }
    add_comparison();
    if (!m_kernel.is_function && !m_kernel.triton) {
      check_launch();
    }
    if (!m_kernel.is_function) {
      check_advisories();
      add_usage();
    }
    report_unknown();
    add_triton_notes(m_kernel, m_result.findings);
    for (Finding& finding : m_result.findings) {
      finding.is_error = finding.is_error && m_policy.severity.value != Level::warn;
    }
    return std::move(m_result);
  }

private:
  using Kind = Finding::Kind;

  Finding& add(Kind kind, std::string_view predicate) {
    return m_result.findings.emplace_back(finding_about(m_kernel, kind, predicate));
  }

  template <class T>
  static void cite(Finding& finding, const Setting<T>& setting) {
    finding.rule_line = setting.line;
    finding.reason = setting.reason;
  }

  /// A rule that has spoken of a cause is not repeated, and nor is a limit by a mere warning about a new
  /// kernel.
  void add_comparison() {
    for (Finding& finding : baseline_findings(m_kernel, m_assessment, m_baseline, m_labels)) {
      const bool has_been_said = !finding.topic().empty() &&
                                 (finding.cause != nullptr || m_match.row == nullptr) &&
                                 std::ranges::count(m_result.findings, finding.topic(), &Finding::topic) > 0;
      if (has_been_said) {
        continue;
      }
      if (finding.metric != nullptr) {
        add_holders(finding, *finding.metric);
      }
      m_result.findings.push_back(std::move(finding));
    }
  }

  /// The metric's value with the baseline's figures, and the launch as it is now.
  Amount recorded(const Metric& metric, const BaselineRow& row) const {
    if (!metric.is_minimum()) {
      return row.figures[metric.id].value;
    }
    if (!m_assessment.demand || !row.figure(MetricId::registers) || !row.figure(MetricId::shared_memory)) {
      return {};
    }
    return metric.read(m_kernel, occupancy(demand_in(row, *m_assessment.demand))).value;
  }

  /// Whether the baseline covers this breach: it was there already, and either has not grown or is reported
  /// as a regression.
  bool is_covered(const Metric& metric, double value, double limit) {
    const Amount before = m_match.is_new() ? Amount() : recorded(metric, *m_match.row);
    if (!before || !metric.breaks(*before, limit)) {
      return false;
    }
    const auto is_related = [&](const Regression& regression) {
      const auto* change = std::get_if<Change>(&regression);
      return change != nullptr &&
             (change->metric == &metric || (metric.is_spill && change->metric->is_spill));
    };
    const auto* worse = std::get_if<Worse>(&m_assessment.comparison->standing);
    if (worse != nullptr && std::ranges::any_of(worse->regressions, is_related)) {
      return true;
    }
    // If the rows were compared, the comparison has let any growth of the spills through.
    const bool tolerated =
        metric.is_spill && m_match.continues() && m_match.row->provisional == m_assessment.row->provisional &&
        m_match.row->figures[metric.id].at_least == m_assessment.row->figures[metric.id].at_least;
    const double allowed = m_baseline.tolerance[metric.id].value_or(Tolerance{}).allowed(*before);
    const bool is_excused = tolerated || !metric.breaks(value, allowed);
    m_result.excused = m_result.excused || is_excused;
    return is_excused;
  }

  void check_limit(const Metric& metric, const Setting<double>& setting) {
    const Reading reading = metric.read(m_kernel, m_assessment.occupancy);
    const double limit = setting.value.value_or(0);
    if (!reading.value || !metric.breaks(*reading.value, limit)) {
      if (!reading.exact()) {
        m_unknown.push_back(&metric);
      }
      return;
    }
    const bool excusable = m_assessment.comparison && m_baseline.excuse[metric.id];
    if (excusable && is_covered(metric, *reading.value, limit)) {
      return;
    }
    Finding& finding = add(Kind::budget, sprint("{}; the budget is {}{}", metric.describe(reading),
                                                metric.is_minimum() ? "at least " : "", metric.show(limit)));
    cite(finding, setting);
    finding.metric = &metric;
    finding.value = reading.value;
    finding.limit = limit;
    finding.excusable = excusable;
    finding.notes = metric_notes(m_kernel, m_assessment, metric, limit);
    add_holders(finding, metric);
    if (excusable) {
      explain_lack_of_excuse(finding, metric);
    }
  }

  void explain_lack_of_excuse(Finding& finding, const Metric& metric) const {
    const BaselineRow* row = m_match.row;
    const auto* doubt = std::get_if<NotCompared>(&m_assessment.comparison->standing);
    if (m_match.kind == Match::Kind::guess) {
      finding.notes.push_back(
          sprint("it may be the baseline's {}, but that match is only a guess, so it is not excused",
                 m_labels.of(row->name)));
    } else if (row == nullptr && doubt != nullptr && doubt->reason == Doubt::no_rows) {
      finding.is_error = false;
      finding.notes.emplace_back(
          "only a warning, as there is no baseline yet to say which kernels are excused");
    } else if (row != nullptr && row->source.empty() && !metric.is_minimum() &&
               !row->figures[metric.id].exact()) {
      finding.is_error = false;
      finding.notes.emplace_back(
          "only a warning, as the log that the baseline was made from did not give this figure");
    }
  }

  /// Once for a kernel: the same lines are behind its registers and its spills.
  void add_holders(Finding& finding, const Metric& metric) {
    const bool by_registers =
        metric.id == MetricId::registers || metric.is_spill ||
        (metric.is_minimum() && m_assessment.occupancy && m_assessment.occupancy->limiter == "registers");
    if (by_registers && !std::exchange(m_has_named_holders, true)) {
      finding.remarks = holder_remarks(m_kernel);
    }
  }

  void check_launch() {
    const Setting<std::int64_t> block_size = m_policy.block_size_of(m_kernel);
    if (m_policy.block_size_from_argument.value && !block_size.value) {
      cite(add(Kind::unmeasured,
               "has no block size from 1 to 1024 in the template arguments that its rule names"),
           block_size);
    }
    const auto& declared = block_size.value ? block_size : m_policy.dynamic_shared_memory;
    if (!declared.value) {
      return;
    }
    if (!m_assessment.demand) {
      cite(add(Kind::unmeasured, "may not launch: the limits of its architecture are not known"), declared);
      return;
    }
    Demand demand = *m_assessment.demand;
    const std::string size = demand.block_size == 0 ? "" : sprint(" with {} threads", demand.block_size);
    demand.block_size = std::max<std::int64_t>(demand.block_size, 1);
    if (const std::string failure = launch_failure(demand); !failure.empty()) {
      const bool shared =
          occupancy(demand).limiter == "shared_memory" && m_policy.dynamic_shared_memory.value;
      Finding& finding = add(Kind::launch, sprint("cannot launch{}: {}", size, failure));
      cite(finding, shared ? m_policy.dynamic_shared_memory : declared);
      if (occupancy(demand).limiter == "registers") {
        add_holders(finding, metric(MetricId::registers));
      }
    }
  }

  void add_usage() {
    const auto has_failed_for_size = [](const Finding& finding) {
      const bool is_size = finding.topic() == "registers" || finding.topic() == "shared_memory";
      return finding.is_error &&
             (finding.kind == Kind::launch || (finding.kind == Kind::regression && is_size));
    };
    std::vector<Finding>& findings = m_result.findings;
    const std::string note = usage_note(m_assessment);
    std::ranges::move(
        check_learnt_launches(m_kernel, m_assessment, std::ranges::any_of(findings, has_failed_for_size)),
        std::back_inserter(findings));
    if (const auto first = std::ranges::find_if(findings, &Finding::is_error);
        first != findings.end() && !note.empty()) {
      first->notes.push_back(note);
    }
  }

  void check_triton_launch() {
    if (!m_assessment.demand) {
      add(Kind::unmeasured, "may not launch: the limits of its architecture are not known");
    } else if (const std::string failure = triton_launch_failure(m_kernel); !failure.empty()) {
      add(Kind::launch, "cannot launch: " + failure);
    }
  }

  void check_advisories() {
    const Level level = m_policy.advisories.value.value_or(Level::allow);
    for (const Advisory& advisory : level == Level::allow ? std::vector<Advisory>() : m_kernel.advisories) {
      Finding& finding = m_result.findings.emplace_back(advisory_finding(m_kernel, advisory.code, ""));
      finding.is_error = level == Level::error;
      cite(finding, m_policy.advisories);
    }
  }

  /// A provisional kernel's gaps are the link's to close; `check` counts it as unmeasured as a whole.
  void report_unknown() {
    if (m_unknown.empty() || m_kernel.provisional) {
      return;
    }
    std::vector<std::string> names;
    names.reserve(m_unknown.size());
    for (const Metric* metric : m_unknown) {
      names.push_back(replace_all(metric->name, "_", " "));
    }
    const Metric& first = *m_unknown.front();
    Finding& finding = add(Kind::unmeasured, sprint("is unmeasured in {}: {}", join(names, ", "),
                                                    unknown_cause(m_kernel, m_assessment, first)));
    finding.metric = &first;
    finding.limit = m_policy.limits[first.id].value;
  }

  const Kernel& m_kernel;
  const Assessment& m_assessment;
  const Policy& m_policy;
  Match m_match;
  const BaselinePolicy& m_baseline;
  const Labels& m_labels;
  std::vector<const Metric*> m_unknown;
  bool m_has_named_holders = false;
  KernelResult m_result;
};

} // namespace

KernelResult check_kernel(const Kernel& kernel, const Assessment& assessment, const BaselinePolicy& baseline,
                          const Labels& labels) {
  return KernelCheck(kernel, assessment, baseline, labels).run();
}

} // namespace kb
