#include "budget/hazard_check.hpp"

#include "budget/advice_text.hpp"
#include "budget/finding_text.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

constexpr std::string_view k_usual_cure = "the usual cure: ";
constexpr std::string_view k_worked_cure = "the cure, tried in the model: ";

} // namespace

bool is_cure(std::string_view note) {
  return note.starts_with(k_usual_cure) || note.starts_with(k_worked_cure);
}

std::vector<Finding> check_stances(const Kernel& kernel, const Policy& policy) {
  if (policy.stances.empty() || !kernel.code || kernel.provisional) {
    return {};
  }
  const std::vector<HazardSummary> summaries = known_summaries(kernel.code->hazards);
  if (summaries.empty()) {
    return {};
  }
  std::vector<Finding> findings;
  for (const auto& [key, stance] : policy.stances) {
    const hazards::Cause& cause = *hazards::find_cause(key);
    std::vector<int> weights;
    std::ranges::transform(summaries, std::back_inserter(weights),
                           [&](const HazardSummary& summary) { return summary.weight_of(cause.key); });
    const auto [least, most] = std::ranges::minmax(weights);
    const bool is_forbidden =
        stance.value == Stance::forbid && (most > 0 || kernel.code->site_of(key) != nullptr);
    const bool is_lacking = stance.value == Stance::require && least == 0;
    if (!is_forbidden && !is_lacking) {
      continue;
    }
    const std::string predicate = is_forbidden ? sprint("has {}, which the budget forbids", cause.title)
                                               : sprint("lacks {}, which the budget requires", cause.title);
    Finding& finding = findings.emplace_back(hazard_finding(kernel, cause, predicate));
    finding.value = is_forbidden ? most : least;
    finding.rule_line = stance.line;
    finding.reason = stance.reason;
  }
  return findings;
}

Finding hazard_finding(const Kernel& kernel, const hazards::Cause& cause, std::string_view predicate) {
  const std::string_view key = cause.kind == hazards::Kind::loss ? hazards::k_more_work : cause.key;
  const HazardSite* site =
      cause.kind != hazards::Kind::asset && kernel.code ? kernel.code->site_of(key) : nullptr;
  const std::string detail = site == nullptr || site->detail.empty() ? "" : ": " + printable(site->detail);
  Finding finding =
      finding_about(kernel, Finding::Kind::hazard, sprint("{}{} [{}]", predicate, detail, cause.key));
  finding.cause = &cause;
  const Advice advice = site == nullptr ? Advice() : site->advice;
  finding.notes.push_back(sprint("{}{}", has_worked_cure(kernel, advice) ? k_worked_cure : k_usual_cure,
                                 printable(cure_for(kernel, cause, advice))));
  if (cause.key == "local_memory" && kernel.launch_bound && kernel.spill_stores > 0) {
    finding.notes.back() = sprint(
        "its __launch_bounds__ hold it to {} registers, so it spills; ask for fewer threads or blocks there",
        kernel.registers.value_or(0));
  }
  if (site != nullptr && !site->locations.empty()) {
    finding.place = site->locations[0];
    for (const Location& place : std::span(site->locations).subspan(1)) {
      finding.remarks.push_back({place, "also here"});
    }
  }
  return finding;
}

std::string slowdown_note(const hazards::Slowdown& slowdown, bool is_doubtful) {
  const std::string time = sprint("{:.{}f} times as long", slowdown.ratio, slowdown.ratio < 10 ? 1 : 0);
  if (is_doubtful) {
    return sprint("the model expects up to {}, but not if {}; to find out, accept a profile, or give {} in "
                  "a [[kernel]] rule",
                  time, clause_of(slowdown.guess),
                  slowdown.guess == Guess::tall_block ? "block_size" : "block_size, grid_size and arguments");
  }
  return sprint("the model expects {}{}{}", slowdown.is_launch_known ? "" : "at least ", time,
                slowdown.is_launch_known ? ", at the launch that is known"
                                         : " for the same amount of data, under each launch that it tried");
}

} // namespace kb
