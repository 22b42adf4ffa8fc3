#include "budget/kernel_check.hpp"

#include "baseline/consequence.hpp"
#include "baseline/hazard_changes.hpp"
#include "budget/finding_text.hpp"
#include "budget/hazard_check.hpp"
#include "budget/triton_check.hpp"
#include "model/triton_launch.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

class KernelCheck {
public:
  KernelCheck(const Kernel& kernel, const Assessment& assessment, const BaselineMatch& recorded,
              const Budget& budget, Completeness completeness, const Labels& labels)
      : m_kernel(kernel), m_assessment(assessment), m_policy(*assessment.policy), m_recorded(recorded),
        m_baseline(budget.baseline), m_completeness(completeness), m_labels(labels) {}

  KernelResult run() {
    compare_with_baseline();
    if (m_kernel.triton) {
      check_triton_launch();
    }
    if (!m_kernel.is_function) {
      check_hazards(m_kernel, m_policy, m_baseline, compares_hazards() ? &m_recorded.match : nullptr,
                    m_labels, m_result);
    }
    for (const Metric& metric : metrics()) {
      if (m_policy.limits[metric.id].value && (metric.is_spill || !m_kernel.is_function)) {
        check_limit(metric, m_policy.limits[metric.id]);
      }
    }
    report_regressions();
    report_drift();
    report_outlier();
    if (!m_kernel.is_function && !m_kernel.triton) {
      check_launch();
    }
    if (!m_kernel.is_function) {
      check_advisories();
    }
    report_unknown();
    add_triton_notes(m_kernel, m_result.findings);
    return std::move(m_result);
  }

private:
  using Kind = Finding::Kind;

  Finding& add(Kind kind, std::string_view predicate) {
    Finding& finding = m_result.findings.emplace_back(finding_about(m_kernel, kind, predicate));
    finding.is_error = m_policy.severity.value != Level::warn;
    return finding;
  }

  template <class T>
  static void cite(Finding& finding, const Setting<T>& setting) {
    finding.rule_line = setting.line;
    finding.reason = setting.reason;
  }

  bool is_guess() const { return m_recorded.match.kind == Match::Kind::guess; }

  /// What is unknown about a guess is no gap: the kernel may well be new.
  bool compares_hazards() const {
    if (!is_guess()) {
      return is_compared();
    }
    return m_kernel.code && !current_summaries(m_kernel.code->hazards).empty() &&
           !current_summaries(m_recorded.match.row->hazards).empty();
  }

  /// The less sure a match is, the more of the build it takes to hold the kernel to it. A guess holds it to
  /// nothing, so it need not wait.
  bool is_compared() const {
    const Match& match = m_recorded.match;
    const Completeness needed = match.kind == Match::Kind::sure || is_guess() ? Completeness::one_command
                                : match.kind == Match::Kind::ambiguous        ? Completeness::part_of_build
                                                                              : Completeness::whole_build;
    return match.row != nullptr && m_completeness >= needed;
  }

  void compare_with_baseline() {
    if (!is_compared()) {
      return;
    }
    const Match& match = m_recorded.match;
    const BaselineRow now = keyless_row_of(m_kernel);
    const std::vector<Change> changes = changes_between(*match.row, now, m_baseline);
    m_result.grew = std::ranges::any_of(changes, &Change::is_growth);
    m_result.improved =
        match.kind == Match::Kind::sure && !m_recorded.shadowed && !changes.empty() && !m_result.grew;
    if (!changes.empty()) {
      m_regressions = regressions(*match.row, now, m_baseline, m_assessment.demand);
    }
    if (is_guess()) {
      return;
    }
    for (const Metric& metric : metrics()) {
      if (metric.ratcheted && match.row->figures[metric.id].exact() && !now.figures[metric.id].exact() &&
          !now.provisional) {
        m_unknown.push_back(&metric);
      }
    }
    if (match.row->provisional && !now.provisional && m_completeness != Completeness::one_command) {
      add(Kind::unmeasured, "has only provisional figures in the baseline, so it was not compared; run "
                            "`kernel-budget baseline accept BUILD_DIR`");
    }
  }

  /// The metric's value with the baseline's figures, and the launch as it is now.
  Amount recorded(const Metric& metric, const BaselineRow& row) const {
    if (!metric.is_minimum()) {
      return row.figures[metric.id].value;
    }
    const Amount registers = row.figures[MetricId::registers].value;
    const Amount shared = row.figures[MetricId::shared_memory].value;
    if (!m_assessment.demand || !registers || !shared) {
      return {};
    }
    Demand demand = *m_assessment.demand;
    demand.registers = static_cast<std::int64_t>(*registers);
    demand.set_shared_memory(static_cast<std::int64_t>(*shared));
    return metric.read(m_kernel, occupancy(demand)).value;
  }

  /// Whether the baseline covers this breach: it was there already, and either has not grown or is reported
  /// as a regression.
  bool is_covered(const Metric& metric, double value, double limit) {
    const Match& match = m_recorded.match;
    const Amount before = match.is_new() ? Amount() : recorded(metric, *match.row);
    if (!before || !metric.breaks(*before, limit)) {
      return false;
    }
    const auto related = [&](const Change& change) {
      return change.metric == &metric || (metric.is_spill && change.metric->is_spill);
    };
    if (match.kind != Match::Kind::possible && std::ranges::any_of(m_regressions, related)) {
      return true;
    }
    // Spill totals can only have grown within a tolerance here, if the rows were compared at all.
    const bool compared = match.kind == Match::Kind::sure &&
                          match.row->provisional == (m_kernel.provisional && !m_kernel.is_function);
    const bool tolerated = compared && metric.is_spill && is_comparable(metric);
    const double allowed = m_baseline.tolerance[metric.id].value_or(Tolerance{}).allowed(*before);
    m_result.excused = m_result.excused || tolerated || !metric.breaks(value, allowed);
    return tolerated || !metric.breaks(value, allowed);
  }

  bool is_comparable(const Metric& metric) const {
    return m_recorded.match.row->figures[metric.id].exact() && metric.read(m_kernel, {}).exact();
  }

  void check_limit(const Metric& metric, const Setting<double>& setting) {
    const Reading reading = metric.read(m_kernel, m_assessment.occupancy);
    const double limit = setting.value.value_or(0);
    if (!reading.value || !metric.breaks(*reading.value, limit)) {
      if (!reading.exact() && std::ranges::count(m_unknown, &metric) == 0) {
        m_unknown.push_back(&metric);
      }
      return;
    }
    const bool excusable = m_baseline.excuse[metric.id];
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
    if (excusable && is_guess()) {
      finding.notes.push_back(sprint("it may be the baseline's {}, but a guess carries no excuse",
                                     m_labels.of(m_recorded.match.row->name)));
    }
    const BaselineRow* row = is_guess() ? nullptr : m_recorded.match.row;
    if (excusable && (m_recorded.unrecorded || (row != nullptr && row->source.empty() &&
                                                !metric.is_minimum() && !row->figures[metric.id].exact()))) {
      finding.is_error = false;
      finding.notes.emplace_back(
          m_recorded.unrecorded
              ? "only a warning, as the baseline has no rows yet for this toolkit, architecture or variant"
              : "only a warning, as the log that the baseline was made from did not give this figure");
    }
  }

  /// "the baseline has 32"
  std::string baseline_phrase(const Metric& metric, double before) const {
    const Match& match = m_recorded.match;
    const std::string figure = metric.show(before);
    if (is_guess()) {
      return sprint("the match is a guess, but it may be the baseline's {} with {}",
                    m_labels.of(match.row->name), figure);
    }
    if (match.kind != Match::Kind::sure) {
      return sprint("the match is ambiguous, but it may be the baseline's kernel with {}", figure);
    }
    if (match.is_successor) {
      return sprint("the baseline has {} for its forerunner {}", figure, m_labels.of(match.row->name));
    }
    return sprint("the baseline has {}", figure);
  }

  void report_regressions() {
    const BaselineRow* row = m_recorded.match.row;
    const bool sure = m_recorded.match.kind == Match::Kind::sure;
    bool spills_explained = false;
    for (const Change& change : m_regressions) {
      const Metric& metric = *change.metric;
      const double before = change.before.value.value_or(0);
      Finding& finding =
          add(sure ? Kind::regression : Kind::ambiguous,
              sprint("{}; {}", metric.describe(change.after), baseline_phrase(metric, before)));
      finding.metric = &metric;
      // A possible match's namesake may well still be in the source that is not built.
      finding.is_error = finding.is_error && m_recorded.match.kind != Match::Kind::possible && !is_guess();
      finding.value = change.after.value;
      finding.limit = before;
      if (!metric.is_spill || !std::exchange(spills_explained, true)) {
        finding.notes = regression_notes(metric, before);
      }
      add_holders(finding, metric);
      const bool moved = !row->source.empty() && row->source != m_kernel.source;
      const bool is_unnamed = !m_recorded.match.is_successor && row->name != identity(m_kernel.name);
      if (&change == &m_regressions.back() && (moved || is_unnamed)) {
        finding.notes.push_back(printable(sprint("in the baseline it is {}{}",
                                                 row->name.size() < 160 ? row->name : m_labels.of(row->name),
                                                 moved ? " in " + row->source : "")));
      }
    }
  }

  Consequence consequence() const {
    return consequence_of(*m_recorded.match.row, keyless_row_of(m_kernel), m_assessment.demand);
  }

  std::vector<std::string> regression_notes(const Metric& metric, double before) const {
    if (m_baseline.registers == BaselinePolicy::Registers::costly) {
      if (const Consequence cost = consequence(); std::ranges::count(cost.culprits, metric.id) > 0) {
        return {cost.text(metric.id)};
      }
    }
    return metric_notes(m_kernel, m_assessment, metric, before);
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

  /// Growth with no consequence is drift. If only an unusual block size would suffer, it is a warning too.
  void report_drift() {
    if (!m_result.grew || m_baseline.registers != BaselinePolicy::Registers::costly ||
        !m_regressions.empty() || m_recorded.match.kind != Match::Kind::sure) {
      return;
    }
    const Consequence cost = consequence();
    std::vector<std::string> parts;
    for (const Change& change :
         untolerated_growth(*m_recorded.match.row, keyless_row_of(m_kernel), m_baseline)) {
      parts.push_back(change.text());
      if (cost.level == Level::warn && std::ranges::count(cost.culprits, change.metric->id) > 0) {
        warn_of(change, cost);
      }
    }
    m_result.drift = join(parts, ", ");
  }

  void warn_of(const Change& change, const Consequence& cost) {
    const Metric& metric = *change.metric;
    const double before = change.before.value.value_or(0);
    Finding& finding = add(Kind::regression,
                           sprint("{}; {}", metric.describe(change.after), baseline_phrase(metric, before)));
    finding.is_error = false;
    finding.metric = &metric;
    finding.value = change.after.value;
    finding.limit = before;
    finding.notes = {
        sprint("{}, but most block sizes lose little; set block_size to settle it", cost.text(metric.id))};
  }

  /// It is left out where a limit has already spoken of that figure.
  void report_outlier() {
    const Outlier& outlier = m_recorded.outlier;
    if (outlier.metric == nullptr ||
        std::ranges::count(m_result.findings, outlier.metric, &Finding::metric) > 0) {
      return;
    }
    const Metric& metric = *outlier.metric;
    const Reading reading = metric.read(m_kernel, {});
    const double most = outlier.sibling->figures[metric.id].value.value_or(0);
    if (reading.value <= most) {
      return; // It is another build of its source that stands out.
    }
    Finding& finding =
        add(Kind::regression,
            sprint("{}; it is new, and no instance in the baseline has more than the {} of {}",
                   metric.describe(reading), metric.show(most), m_labels.of(outlier.sibling->name)));
    finding.is_error = false;
    finding.metric = &metric;
    finding.value = reading.value;
    finding.limit = most;
    add_holders(finding, metric);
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
      const std::string text = advisory.text.substr(
          0, std::min(advisory.text.rfind(" in the function '"), advisory.text.rfind(" in function '")));
      Finding& finding =
          add(Kind::advisory, printable(sprint("has the ptxas advisory {}: {}", advisory.code, text)));
      finding.is_error = finding.is_error && level == Level::error;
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
  const BaselineMatch& m_recorded;
  const BaselinePolicy& m_baseline;
  Completeness m_completeness;
  const Labels& m_labels;
  std::vector<Change> m_regressions;
  std::vector<const Metric*> m_unknown;
  bool m_has_named_holders = false;
  KernelResult m_result;
};

} // namespace

KernelResult check_kernel(const Kernel& kernel, const Assessment& assessment, const BaselineMatch& recorded,
                          const Budget& budget, Completeness completeness, const Labels& labels) {
  return KernelCheck(kernel, assessment, recorded, budget, completeness, labels).run();
}

} // namespace kb
