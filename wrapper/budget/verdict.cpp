#include "budget/verdict.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <utility>

namespace kb {

std::string_view Finding::kind_name() const {
  constexpr std::string_view k_names[] = {"budget",    "regression",  "ambiguous",  "launch",
                                          "advisory",  "hazard",      "unmatched",  "unmeasured",
                                          "no_record", "no_baseline", "no_kernels", "not_compared"};
  return k_names[static_cast<std::size_t>(kind)];
}

std::string_view Finding::topic() const {
  if (cause != nullptr) {
    return cause->key;
  }
  return metric != nullptr ? metric->name : "";
}

bool Finding::is_acceptable() const {
  return kind == Kind::regression || kind == Kind::ambiguous || kind == Kind::no_baseline || excusable;
}

std::string_view Assessment::status_name() const {
  constexpr std::string_view k_names[] = {"skipped", "ignored", "ok", "excused", "warning", "violation"};
  return k_names[static_cast<std::size_t>(status)];
}

std::optional<Headroom> tightest_limit(const Kernel& kernel, const Assessment& assessment) {
  std::optional<Headroom> tightest;
  for (const Metric& metric : metrics()) {
    const Amount limit = assessment.policy->limits[metric.id].value;
    const Amount value = limit ? metric.read(kernel, assessment.occupancy).value : Amount();
    if (!limit || !value || (*limit == 0 && *value == 0) || (kernel.is_function && !metric.is_spill)) {
      continue;
    }
    const auto [taken, room] = metric.is_minimum() ? std::pair(*limit, *value) : std::pair(*value, *limit);
    const Headroom headroom{&metric, room - taken, room == 0 ? 1 + taken : taken / room};
    tightest = tightest && tightest->used >= headroom.used ? tightest : headroom;
  }
  return tightest;
}

std::string Summary::text() const {
  std::string line = sprint("{}, {}", count_of(kernels, "kernel"), count_of(architectures, "architecture"));
  std::string_view separator = ", ";
  const auto add = [&](std::int64_t count, const std::string& words) {
    if (count > 0) {
      line.append(std::exchange(separator, ", ")).append(words);
    }
  };
  const auto add_count = [&](std::int64_t count, std::string_view words) {
    add(count, sprint("{} {}", count, words));
  };
  add(violations, count_of(violations, "violation"));
  add_count(unmeasured, "unmeasured");
  add(warnings, count_of(warnings, "warning"));
  add_count(ignored, "ignored");
  add_count(debug_skipped, "skipped as debug builds");
  add_count(lost_autotuning, "lost the autotuning");
  add_count(estimated, "estimated from PTX");
  add(not_built, count_of(not_built, "object") + " not built");
  if (has_baseline) {
    separator = "; baseline: ";
    add_count(excused, "excused");
    add_count(improved, "improved");
    add_count(stale, "stale");
    add_count(added, "new");
    add_count(drifted, "drifted");
    add_count(moved, "moved (accept them)");
    add_count(not_compared, "not compared in full");
  }
  if (enforces_nothing && violations == 0) {
    line += "; nothing is enforced, as the budget has no limits and no baseline";
  }
  return line;
}

Outcome Verdict::outcome() const {
  const auto is_fatal_gap = [](const Finding& finding) {
    return finding.is_error && !finding.is_violation();
  };
  if (std::ranges::any_of(findings, is_fatal_gap)) {
    return Outcome::could_not_tell;
  }
  return summary.violations > 0 ? Outcome::violation : Outcome::passes;
}

} // namespace kb
