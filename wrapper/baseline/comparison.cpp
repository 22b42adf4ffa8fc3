#include "baseline/comparison.hpp"

#include "baseline/consequence.hpp"
#include "baseline/relatives.hpp"
#include "baseline/signature.hpp"
#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

Level level_for(const hazards::Cause& cause, const Terms& terms) {
  return terms.allowed_causes.contains(cause.key) ? Level::allow : terms.policy.level_of(cause.key);
}

bool is_known_among(const Match& match, std::string_view fault) {
  return match.relatives && match.relatives->faults.contains(fault);
}

/// The significant hazards that none of the kernel's relatives has.
std::vector<hazards::Weighed> novel_hazards(const BaselineRow& now, const Match& match, const Terms& terms) {
  std::vector<hazards::Weighed> found;
  for (const HazardSummary& summary : known_summaries(now.hazards)) {
    for (const hazards::Weighed& hazard : hazards::significant(summary)) {
      if (level_for(*hazard.cause, terms) != Level::allow &&
          !hazards::rests_on_guess(summary, *hazard.cause) && !is_known_among(match, hazard.cause->key) &&
          std::ranges::count(found, hazard.cause, &hazards::Weighed::cause) == 0) {
        found.push_back(hazard);
      }
    }
  }
  return found;
}

/// The same launch would now do more or less of the job.
bool has_other_job(const BaselineRow& before, const BaselineRow& now) {
  if (before.hazards == now.hazards) {
    return false;
  }
  const std::vector<HazardSummary> earlier = current_summaries(before.hazards);
  const std::vector<HazardSummary> later = current_summaries(now.hazards);
  return !earlier.empty() && !later.empty() && !later[0].launch.empty() &&
         earlier[0].launch == later[0].launch &&
         hazards::slowdown_between(earlier[0], later[0]).has_other_job;
}

/// Sets a kernel against the row that it was matched with.
class RowComparer {
public:
  RowComparer(const BaselineRow& now, const Terms& terms, Comparison& result)
      : m_before(*result.match.row), m_now(now), m_match(result.match), m_terms(terms), m_result(result) {}

  /// Returns what fails, and gives the rest to the result.
  std::vector<Regression> run() {
    const std::vector<Change> changes = changes_between(m_before, m_now, m_terms.policy);
    const bool grew = std::ranges::any_of(changes, &Change::is_growth);
    const hazards::Changes hazards = hazard_changes(m_before, m_now);
    compare_hazards(hazards.worse);
    for (const hazards::Change& change : hazards.doubtful) {
      const bool is_comparable = m_before.arch == m_now.arch && !is_replacement() && m_errors.empty();
      add(change, is_comparable ? std::min(level_for(*change.cause, m_terms), Level::warn) : Level::allow);
    }
    m_result.has_other_job = m_match.kind == Match::Kind::sure && has_other_job(m_before, m_now);
    if (grew) {
      compare_figures();
    }
    const bool takes_more_columns = m_before.tensor_memory && m_now.tensor_memory > m_before.tensor_memory;
    if (takes_more_columns) {
      compare_tensor_memory({m_before.tensor_memory.value_or(0), m_now.tensor_memory.value_or(0)});
    }
    compare_advisories();
    const bool is_unspoilt = !grew && !takes_more_columns && hazards.worse.empty() && m_errors.empty() &&
                             m_result.warnings.empty();
    m_result.is_better = m_match.kind == Match::Kind::sure && is_unspoilt &&
                         !(changes.empty() && hazards.better.empty()) &&
                         slight_losses(m_before, m_now).empty();
    return std::move(m_errors);
  }

private:
  bool is_replacement() const { return m_match.kind == Match::Kind::replacement; }

  void add(Regression regression, Level level) {
    if (level == Level::error && m_match.continues()) {
      m_errors.push_back(std::move(regression));
    } else if (level != Level::allow) {
      m_result.warnings.push_back(std::move(regression));
    }
  }

  void compare_hazards(std::vector<hazards::Change> changes) {
    // Weights and assets belong to an architecture. Only that a hazard is there at all carries over.
    if (m_before.arch != m_now.arch && m_match.is_borrowed) {
      std::erase_if(changes, [](const hazards::Change& change) {
        return change.how != hazards::Change::How::gained || change.cause->kind == hazards::Kind::loss;
      });
    }
    // Other values change the work of a thread, which can hide a new hazard from the weighing.
    if (is_replacement() && m_before.provisional == m_now.provisional &&
        !current_summaries(m_before.hazards).empty()) {
      for (const auto& [cause, weight] : novel_hazards(m_now, m_match, m_terms)) {
        if (std::ranges::count(changes, cause, &hazards::Change::cause) == 0) {
          changes.push_back({cause, hazards::Change::How::gained, 0, weight});
        }
      }
    }
    for (const hazards::Change& change : changes) {
      // Another instance of a template may be meant to do more.
      const bool is_other_instance =
          is_replacement() || signature_of(m_before.name).arguments != signature_of(m_now.name).arguments;
      const bool is_inherited = change.cause->kind == hazards::Kind::loss
                                    ? is_other_instance
                                    : is_replacement() && change.cause->kind == hazards::Kind::hazard &&
                                          is_known_among(m_match, change.cause->key);
      add(change, std::min(level_for(*change.cause, m_terms), is_inherited ? Level::warn : Level::error));
    }
  }

  /// Registers that cost occupancy need not cost time. And only the model sees dynamic shared memory that
  /// nothing declares, so that to give it up may pay for them.
  Level level_of_register_growth() const {
    const std::vector<HazardSummary> before = current_summaries(m_before.hazards);
    const std::vector<HazardSummary> now = current_summaries(m_now.hazards);
    if (m_terms.policy.registers != BaselinePolicy::Registers::costly || before.size() != 1 ||
        now.size() != 1 || m_terms.policy.strictest_hazard_level() != Level::error ||
        consequence_of(m_before, m_now, m_terms.demand).blocks_after == 0) {
      return Level::error;
    }
    // Whoever declares the blocks and no grid has asked for their occupancy.
    if (!now[0].launch.empty() && !m_terms.is_grid_known) {
      return Level::error;
    }
    if (now[0].launch.empty() && now[0].warps > before[0].warps) {
      return Level::allow;
    }
    const bool has_seen_loss = now[0].warps < before[0].warps;
    return has_seen_loss && hazards::is_no_slower(before[0], now[0]) ? Level::warn : Level::error;
  }

  void compare_figures() {
    const std::vector<Change> failing = regressions(m_before, m_now, m_terms.policy, m_terms.demand);
    for (const Change& change : failing) {
      // A larger tile is meant to take more registers and shared memory, but not to spill.
      const bool is_expected =
          is_replacement() && change.metric->id != MetricId::stack && !change.metric->is_spill;
      const Level level =
          change.metric->id == MetricId::registers ? level_of_register_growth() : Level::error;
      add(change, std::min(level, is_expected ? Level::warn : Level::error));
    }
    if (!failing.empty() || m_terms.policy.registers != BaselinePolicy::Registers::costly ||
        m_match.kind != Match::Kind::sure) {
      return;
    }
    m_result.drift = untolerated_growth(m_before, m_now, m_terms.policy);
    const Consequence cost = consequence_of(m_before, m_now, m_terms.demand);
    for (const Change& change : m_result.drift) {
      add(change, std::ranges::count(cost.culprits, change.metric->id) > 0 ? Level::warn : Level::allow);
    }
  }

  /// It is judged as shared memory is.
  void compare_tensor_memory(const TensorMemoryChange& growth) {
    if (m_terms.policy.registers != BaselinePolicy::Registers::costly || !m_terms.demand ||
        is_tensor_memory_costly(m_before, *m_terms.demand)) {
      add(growth, is_replacement() ? Level::warn : Level::error);
    }
  }

  void compare_advisories() {
    // Toolkits give one problem different codes, so between two of them only a first advisory counts.
    if (!m_terms.compares_advisories || !m_before.advisories || !m_now.advisories ||
        (m_before.toolkit != m_now.toolkit && m_match.is_borrowed && !m_before.advisories->empty())) {
      return;
    }
    for (const std::string& code : *m_now.advisories) {
      if (!m_before.advisories->contains(code)) {
        add(code, is_replacement() && is_known_among(m_match, code) ? Level::warn : Level::error);
      }
    }
  }

  const BaselineRow& m_before;
  const BaselineRow& m_now;
  const Match& m_match;
  const Terms& m_terms;
  Comparison& m_result;
  std::vector<Regression> m_errors;
};

bool has_lost_a_figure(const BaselineRow& before, const BaselineRow& now) {
  const bool same_stack = before.figures[MetricId::stack] == now.figures[MetricId::stack];
  return std::ranges::any_of(metrics(), [&](const Metric& metric) {
    const Reading& figure = now.figures[metric.id];
    const Amount recorded = before.figures[metric.id].exact();
    // A binary does not promise to mark every spill, but here it has.
    const bool is_confirmed = metric.is_spill && same_stack && figure.value == recorded;
    return metric.ratcheted && recorded && !figure.exact() && !is_confirmed;
  });
}

/// Of the model that made its summaries; zero if it has none.
int version_of(const BaselineRow& row) {
  const std::vector<HazardSummary> summaries = known_summaries(row.hazards);
  return summaries.empty() ? 0 : summaries[0].version;
}

/// What keeps this pair of rows from being compared in full, and would not after an `accept`.
std::optional<Doubt> doubt_between(const BaselineRow& now, const Match& match, const Terms& terms) {
  const BaselineRow& before = *match.row;
  const bool weighs_hazards = terms.policy.strictest_hazard_level() != Level::allow;
  if (match.is_borrowed && before.arch != now.arch) {
    return Doubt::no_rows;
  }
  if (now.provisional != before.provisional) {
    return before.provisional ? std::optional(Doubt::provisional_row) : std::nullopt;
  }
  const bool lacks_hazards = weighs_hazards && before.hazards != now.hazards && version_of(now) != 0 &&
                             version_of(before) != version_of(now);
  const bool lacks_advisories =
      terms.compares_advisories && !before.advisories && now.advisories && !now.advisories->empty();
  if (lacks_hazards || lacks_advisories) {
    return Doubt::older_row;
  }
  if (weighs_hazards && terms.completeness == Completeness::whole_build && has_lost_best_build(before, now)) {
    return Doubt::lost_build;
  }
  return !now.provisional && has_lost_a_figure(before, now) ? std::optional(Doubt::unknown_figure)
                                                            : std::nullopt;
}

bool matters(BlindSpot spot, const Terms& terms) {
  switch (spot) {
  case BlindSpot::unlinked:
    return terms.completeness != Completeness::one_command; // The link is still to come.
  case BlindSpot::shared_row:
    return true;
  default:
    return terms.policy.strictest_hazard_level() != Level::allow;
  }
}

/// How a kernel stands that has its row, and nothing that fails.
Standing standing_without_failure(const BaselineRow& now, const Match& match, const Terms& terms) {
  if (now.is_function) {
    return NoWorse{}; // Its callers answer for the rest.
  }
  if (const std::optional<Doubt> doubt = doubt_between(now, match, terms)) {
    return NotCompared{*doubt};
  }
  Standing standing = NoWorse{};
  for (const BlindSpot spot : now.blind_spots) {
    if (!matters(spot, terms)) {
      continue;
    }
    if (!match.row->blind_spots.contains(spot)) {
      return NotCompared{doubt_of(spot)};
    }
    standing = NotCompared{doubt_of(spot), true};
  }
  return standing;
}

NewKernel as_new(const BaselineRow& now, const Comparison& comparison, const Terms& terms) {
  const Match& match = comparison.match;
  // A namesake's row that it may have moved from, or a guess, has had its say in the warnings.
  if (match.kind == Match::Kind::possible || !comparison.warnings.empty()) {
    return {};
  }
  NewKernel added{.hazards = novel_hazards(now, match, terms),
                  .outlier = match.relatives ? outlying_figure(*match.relatives, now) : nullptr};
  if (terms.compares_advisories && now.advisories) {
    std::ranges::copy_if(*now.advisories, std::back_inserter(added.advisories),
                         [&](const std::string& code) { return !is_known_among(match, code); });
  }
  return added;
}

} // namespace

Doubt doubt_of(BlindSpot spot) {
  return static_cast<Doubt>(static_cast<int>(Doubt::no_code) + static_cast<int>(spot));
}

std::string regression_text(const Regression& regression) {
  return std::visit(
      Overloaded{[](const Change& change) { return change.text(); },
                 [](const hazards::Change& change) { return change_text(change); },
                 [](const TensorMemoryChange& change) {
                   return sprint("tensor memory {} -> {}", change.before, change.after);
                 },
                 [](const std::string& code) { return "gained the ptxas advisory " + printable(code); }},
      regression);
}

Comparison compare(const BaselineRow& now, const Match& match, const Terms& terms) {
  Comparison result{.match = match};
  std::vector<Regression> errors =
      match.row == nullptr ? std::vector<Regression>() : RowComparer(now, terms, result).run();
  if (!errors.empty()) {
    result.standing = Worse{std::move(errors)};
    result.drift.clear();
  } else if (!terms.has_rows) {
    result.standing = NotCompared{Doubt::no_rows};
  } else if (match.rival != nullptr) {
    result.standing = NotCompared{Doubt::ambiguous};
  } else if (match.continues()) {
    result.standing = standing_without_failure(now, match, terms);
  } else {
    result.standing = as_new(now, result, terms);
  }
  const auto* doubt = std::get_if<NotCompared>(&result.standing);
  result.is_better =
      result.is_better && (doubt == nullptr || (doubt->is_accepted && doubt->reason != Doubt::shared_row));
  return result;
}

bool is_worse(const BaselineRow& before, const BaselineRow& after, const BaselinePolicy& policy) {
  Comparison result{.match = {Match::Kind::sure, &before}};
  return !RowComparer(after, {policy}, result).run().empty();
}

} // namespace kb
