#include "budget/hazard_check.hpp"

#include "baseline/hazard_changes.hpp"
#include "budget/finding_text.hpp"
#include "budget/triton_cures.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

class HazardCheck {
public:
  HazardCheck(const Kernel& kernel, const Policy& policy, const BaselinePolicy& baseline,
              const Labels& labels, KernelResult& result)
      : m_kernel(kernel), m_policy(policy), m_baseline(baseline), m_labels(labels), m_result(result) {}

  void run(const Match* recorded) {
    // A provisional kernel's callees are not all there, so its device link answers to the rules.
    const bool has_demands =
        !m_kernel.provisional && std::ranges::any_of(m_policy.stances, [](const auto& entry) {
          return entry.second.value != Stance::allow;
        });
    const Level level = m_baseline.strictest_hazard_level();
    const bool compares =
        recorded != nullptr && level != Level::allow && recorded->row->provisional == m_kernel.provisional;
    const bool is_recorded = compares && !recorded->row->hazards.empty();
    const bool is_asked_for = has_demands || (compares && level == Level::error);
    if (!is_asked_for && !is_recorded) {
      return;
    }
    if (!has_demands && m_kernel.code && is_recorded && m_kernel.code->hazards == recorded->row->hazards) {
      return;
    }
    const std::vector<HazardSummary> summaries =
        current_summaries(m_kernel.code ? m_kernel.code->hazards : HazardTexts());
    if (summaries.empty()) {
      note_unknown(is_asked_for);
      return;
    }
    if (has_demands) {
      check_stances(summaries);
    }
    if (compares && current_summaries(recorded->row->hazards).empty()) {
      m_result.unchecked = Unchecked::not_recorded;
    } else if (compares) {
      compare_with(*recorded);
    }
  }

private:
  void note_unknown(bool is_asked_for) {
    if (m_kernel.provisional) {
      return;
    }
    m_result.unchecked = why_hazards_are_unknown(m_kernel);
    m_result.hazards_are_asked_for = is_asked_for;
  }

  Finding& add(const hazards::Cause& cause, std::string_view predicate, Level level) {
    Finding& finding = m_result.findings.emplace_back(hazard_finding(m_kernel, cause, predicate));
    finding.is_error = level == Level::error && m_policy.severity.value != Level::warn;
    m_reported.push_back(&cause);
    return finding;
  }

  void check_stances(const std::vector<HazardSummary>& summaries) {
    for (const auto& [key, stance] : m_policy.stances) {
      const hazards::Cause& cause = *hazards::find_cause(key);
      std::vector<int> weights;
      std::ranges::transform(summaries, std::back_inserter(weights),
                             [&](const HazardSummary& summary) { return summary.weight_of(cause.key); });
      const auto [least, most] = std::ranges::minmax(weights);
      const bool is_forbidden = stance.value == Stance::forbid && most > 0;
      const bool is_lacking = stance.value == Stance::require && least == 0;
      if (!is_forbidden && !is_lacking) {
        continue;
      }
      const std::string predicate = is_forbidden ? sprint("has {}, which the budget forbids", cause.title)
                                                 : sprint("lacks {}, which the budget requires", cause.title);
      Finding& finding = add(cause, predicate, Level::error);
      finding.value = is_forbidden ? most : least;
      finding.rule_line = stance.line;
      finding.reason = stance.reason;
    }
  }

  void compare_with(const Match& recorded) {
    const hazards::Changes changes = hazard_changes(*recorded.row, keyless_row_of(m_kernel));
    const bool is_sure = recorded.kind == Match::Kind::sure;
    m_result.improved = changes.worse.empty() &&
                        (m_result.improved || (is_sure && !m_result.grew && !changes.better.empty()));
    for (const hazards::Change& change : changes.worse) {
      const hazards::Cause& cause = *change.cause;
      const Level level = m_baseline.level_of(cause.key);
      if (level == Level::allow || m_policy.allows(cause.key) || std::ranges::count(m_reported, &cause) > 0) {
        continue;
      }
      // A possible match's namesake may well still be in the source that is not built.
      const bool only_warns = recorded.kind == Match::Kind::possible || recorded.kind == Match::Kind::guess;
      Finding& finding = add(cause, change_text(change), only_warns ? Level::warn : level);
      finding.value = change.after;
      finding.limit = change.before;
      finding.excusable = true;
      if (!is_sure) {
        finding.notes.push_back(sprint("the match is {}, but it may be the baseline's {}",
                                       recorded.is_successor ? "a guess" : "ambiguous",
                                       m_labels.of(recorded.row->name)));
      } else if (recorded.is_successor) {
        finding.notes.push_back(
            sprint("it is compared with its forerunner {}", m_labels.of(recorded.row->name)));
      }
    }
  }

  const Kernel& m_kernel;
  const Policy& m_policy;
  const BaselinePolicy& m_baseline;
  const Labels& m_labels;
  KernelResult& m_result;
  std::vector<const hazards::Cause*> m_reported;
};

std::string_view why_unchecked(Unchecked reason) {
  switch (reason) {
  case Unchecked::no_code:
    return "this input has no machine code to read, as a log has none; give the build directory, a binary, "
           "or a "
           "JSON report of either";
  case Unchecked::not_understood:
    return "the code has an instruction or an architecture that this version cannot decode; a newer "
           "kernel-budget may";
  default:
    return "the baseline does not have them yet; run `kernel-budget baseline accept BUILD_DIR`";
  }
}

} // namespace

void check_hazards(const Kernel& kernel, const Policy& policy, const BaselinePolicy& baseline,
                   const Match* recorded, const Labels& labels, KernelResult& result) {
  HazardCheck(kernel, policy, baseline, labels, result).run(recorded);
}

Unchecked why_hazards_are_unknown(const Kernel& kernel) {
  return kernel.code && kernel.code->hazards.empty() ? Unchecked::not_understood : Unchecked::no_code;
}

Finding unchecked_hazards(Unchecked reason, const std::vector<const Kernel*>& kernels) {
  const std::string others = kernels.size() > 1 ? sprint(", like {} more", kernels.size() - 1) : "";
  return finding_about(*kernels[0], Finding::Kind::unmeasured,
                       sprint("was not checked for hazards{}: {}", others, why_unchecked(reason)));
}

Finding hazard_finding(const Kernel& kernel, const hazards::Cause& cause, std::string_view predicate) {
  const bool is_hazard = cause.kind == hazards::Kind::hazard;
  const HazardSite* site = is_hazard && kernel.code ? kernel.code->site_of(cause.key) : nullptr;
  const std::string detail = site == nullptr || site->detail.empty() ? "" : ": " + printable(site->detail);
  Finding finding =
      finding_about(kernel, Finding::Kind::hazard, sprint("{}{} [{}]", predicate, detail, cause.key));
  finding.cause = &cause;
  finding.notes.push_back(sprint("the usual cure: {}", cure_for(kernel, cause)));
  if (site != nullptr && !site->locations.empty()) {
    finding.place = site->locations[0];
    for (const Location& place : std::span(site->locations).subspan(1)) {
      finding.remarks.push_back({place, "also here"});
    }
  }
  return finding;
}

} // namespace kb
