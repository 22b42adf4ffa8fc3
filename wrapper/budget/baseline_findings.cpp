#include "budget/baseline_findings.hpp"

#include "baseline/consequence.hpp"
#include "baseline/relatives.hpp"
#include "budget/finding_text.hpp"
#include "budget/hazard_check.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::size_t k_longest_whole_name = 160;

class ComparisonWriter {
public:
  ComparisonWriter(const Kernel& kernel, const Assessment& assessment, const BaselinePolicy& policy,
                   const Labels& labels)
      : m_kernel(kernel), m_assessment(assessment), m_match(assessment.comparison->match), m_policy(policy),
        m_labels(labels) {}

  std::vector<Finding> run() {
    std::visit(Overloaded{[](const NoWorse&) {}, [](const NotCompared&) {},
                          [&](const Worse& worse) { add_all(worse.regressions, true); },
                          [&](const NewKernel& added) { add_new(added); }},
               m_assessment.comparison->standing);
    add_all(m_assessment.comparison->warnings, false);
    if (m_assessment.comparison->has_other_job) {
      add_outdated_launch();
    }
    return std::move(m_findings);
  }

private:
  void add_outdated_launch() {
    Finding finding = finding_about(
        m_kernel, Finding::Kind::launch,
        "now handles another amount of data in each thread, so its known launch may be out of date");
    finding.notes = {
        "its time was compared for the same bytes; accept a new profile, or correct grid_size and "
        "block_size in its rule"};
    finding.is_error = false;
    finding.excusable = true;
    m_findings.push_back(std::move(finding));
  }

  void add_all(const std::vector<Regression>& regressions, bool are_errors) {
    for (const Regression& regression : regressions) {
      Finding finding = std::visit([&](const auto& each) { return finding_for(each); }, regression);
      finding.is_error = are_errors;
      if (const std::string note = row_note(finding); !note.empty()) {
        finding.notes.push_back(printable(note));
      }
      m_findings.push_back(std::move(finding));
    }
  }

  void add_new(const NewKernel& added) {
    for (const auto& [cause, weight] : added.hazards) {
      m_findings.push_back(hazard_finding(m_kernel, *cause, sprint("is new, and has {}", cause->title)));
      m_findings.back().value = weight;
      m_findings.back().excusable = true;
    }
    if (const Metric* metric = added.outlier) {
      const BaselineRow& largest = *m_match.relatives->largest[metric->id];
      const Change change{metric, largest.figures[metric->id], m_assessment.row->figures[metric->id]};
      m_findings.push_back(figure_finding(
          change, sprint("it is new, and no instance in the baseline has more than the {} of {}",
                         metric->show(change.before.value.value_or(0)), m_labels.of(largest.name))));
    }
    for (const std::string& code : added.advisories) {
      m_findings.push_back(advisory_finding(m_kernel, code, ""));
      m_findings.back().excusable = true;
    }
    for (Finding& finding : m_findings) {
      finding.is_error = false;
    }
  }

  Finding figure_finding(const Change& change, std::string_view comparison) const {
    const bool is_doubtful = m_match.row != nullptr && !m_match.continues();
    Finding finding =
        finding_about(m_kernel, is_doubtful ? Finding::Kind::ambiguous : Finding::Kind::regression,
                      sprint("{}; {}", change.metric->describe(change.after), comparison));
    finding.metric = change.metric;
    finding.value = change.after.value;
    finding.limit = change.before.value;
    return finding;
  }

  Finding finding_for(const Change& change) {
    const Metric& metric = *change.metric;
    const double before = change.before.value.value_or(0);
    Finding finding = figure_finding(change, baseline_phrase(metric.show(before)));
    const Consequence cost = consequence_of(*m_match.row, *m_assessment.row, m_assessment.demand);
    if (m_policy.registers == BaselinePolicy::Registers::costly &&
        std::ranges::count(cost.culprits, metric.id) > 0) {
      finding.notes = {cost.text(metric.id) + guess_advice(cost)};
      finding.stops_launch = cost.stops_launch(metric.id);
    } else if (!metric.is_spill || !std::exchange(m_has_explained_spills, true)) {
      finding.notes = metric_notes(m_kernel, m_assessment, metric, before);
    }
    return finding;
  }

  Finding finding_for(const hazards::Change& change) const {
    Finding finding = hazard_finding(m_kernel, *change.cause, change_text(change));
    if (change.slowdown) {
      finding.slowdown = change.slowdown->ratio;
      finding.notes.insert(finding.notes.begin(), slowdown_note(*change.slowdown, change.is_doubtful));
    }
    finding.value = change.after;
    finding.limit = change.before;
    finding.excusable = true;
    return finding;
  }

  Finding finding_for(const TensorMemoryChange& change) const {
    Finding finding = finding_about(
        m_kernel, Finding::Kind::regression,
        sprint("uses {} columns of tensor memory; the baseline has {}", change.after, change.before));
    if (const std::optional<Occupancy>& now = m_assessment.occupancy) {
      finding.notes = {sprint("that leaves {} per SM", count_of(now->blocks_per_sm, "block"))};
    }
    return finding;
  }

  Finding finding_for(const std::string& code) const {
    Finding finding = advisory_finding(m_kernel, code, ", which the baseline lacks");
    finding.excusable = true;
    return finding;
  }

  static std::string guess_advice(const Consequence& cost) {
    if (cost.level == Level::warn) {
      return ", but most block sizes lose little; set block_size to find out";
    }
    return cost.is_size_known || cost.blocks_after > 0
               ? ""
               : "; if its blocks are smaller, say so with __launch_bounds__, or with block_size in a "
                 "[[kernel]] rule";
  }

  std::string row_label() const { return m_labels.of(m_match.row->name); }

  /// "the baseline has 32"
  std::string baseline_phrase(std::string_view figure) const {
    if (m_match.kind == Match::Kind::guess) {
      return sprint("the match is a guess, but it may be the baseline's {} with {}", row_label(), figure);
    }
    if (m_match.kind == Match::Kind::possible) {
      return sprint("the match is ambiguous, but it may be the baseline's kernel with {}", figure);
    }
    return sprint("the baseline has {}{}{}", figure,
                  m_match.is_successor ? " for its predecessor " + row_label() : "",
                  m_match.is_borrowed ? " under " + scope_of(*m_match.row).text() : "");
  }

  /// Which row is meant, where the message does not say and it is not simply the kernel's own.
  std::string row_note(const Finding& finding) const {
    const BaselineRow& row = *m_match.row;
    const bool has_moved = !row.source.empty() && row.source != m_kernel.source;
    const std::string place = has_moved ? " in " + row.source : "";
    const bool is_worded = finding.metric != nullptr;
    if (!is_worded && !m_match.continues()) {
      return sprint("the match is {}, but it may be the baseline's {}{}",
                    m_match.kind == Match::Kind::guess ? "a guess" : "ambiguous", row_label(), place);
    }
    if (!is_worded && (m_match.is_successor || m_match.is_borrowed)) {
      return sprint("it is compared with its {}{}{}",
                    m_match.is_successor ? "predecessor " + row_label() : "row", place,
                    m_match.is_borrowed ? " under " + scope_of(row).text() : "");
    }
    if (has_moved || (!m_match.is_successor && row.name != m_assessment.row->name)) {
      return sprint("in the baseline it is {}{}",
                    row.name.size() < k_longest_whole_name ? row.name : row_label(), place);
    }
    return "";
  }

  const Kernel& m_kernel;
  const Assessment& m_assessment;
  const Match& m_match;
  const BaselinePolicy& m_policy;
  const Labels& m_labels;
  std::vector<Finding> m_findings;
  bool m_has_explained_spills = false;
};

/// What was not done, and why, with a cure other than accepting if there is one.
std::pair<std::string_view, std::string_view> doubt_words(Doubt reason) {
  constexpr std::string_view k_hazards = "checked for hazards";
  switch (reason) {
  case Doubt::no_rows:
    return {"compared in full", "the baseline has it only for another architecture"};
  case Doubt::older_row:
    return {"checked for hazards or advisories",
            "the baseline does not have them yet, as its row is from a log or an earlier release"};
  case Doubt::provisional_row:
    return {"compared", "the baseline has only its provisional figures, from before a device link"};
  case Doubt::ambiguous:
    return {"compared",
            "kernels of its name have come or gone, and it is worse than one of the rows that it may be"};
  case Doubt::lost_build:
    return {"compared",
            "its source is built in several ways, and the best of those is gone or has gained a hazard"};
  case Doubt::debug_build:
    return {"compared",
            "it is built with -G, and its rows are not; drop -G, or give the debug build its own --variant"};
  case Doubt::unknown_figure:
    return {"compared in full",
            "a figure of its row is now unknown, as recursion leaves the stack without a bound "
            "and a binary does not mark every spill"};
  case Doubt::no_code:
    return {k_hazards,
            "this input has no machine code to read, as a log has none; give the build directory, a "
            "binary, or a JSON report of either"};
  case Doubt::unknown_code:
    return {k_hazards,
            "the code has an instruction or an architecture that this version cannot decode; a newer "
            "kernel-budget may"};
  case Doubt::pointer_call:
    return {"checked in full",
            "it calls through a function pointer or a virtual function, and the hazards of such "
            "code are not seen; call it directly"};
  case Doubt::unlinked:
    return {"compared", k_unlinked_reason};
  case Doubt::shared_row:
    break;
  }
  return {"compared by itself",
          "it shares a row with another kernel or build of its name, so only the worse of "
          "them is watched; check the build directory, and give each build its own --variant"};
}

} // namespace

std::vector<Finding> baseline_findings(const Kernel& kernel, const Assessment& assessment,
                                       const BaselinePolicy& policy, const Labels& labels) {
  return assessment.comparison ? ComparisonWriter(kernel, assessment, policy, labels).run()
                               : std::vector<Finding>();
}

Finding doubt_finding(Doubt reason, Finding::Kind kind, const std::vector<const Kernel*>& kernels) {
  const auto [omission, cause] = doubt_words(reason);
  const std::string others = kernels.size() > 1 ? sprint(", like {} more", kernels.size() - 1) : "";
  const std::string remedy =
      kind != Finding::Kind::not_compared || reason == Doubt::debug_build
          ? ""
          : sprint("{} `kernel-budget baseline accept BUILD_DIR`",
                   reason >= Doubt::no_code ? ". To go on without that, run" : "; run");
  Finding finding =
      finding_about(*kernels[0], kind, sprint("was not {}{}: {}{}", omission, others, cause, remedy));
  finding.doubt = reason;
  return finding;
}

} // namespace kb
