#include "baseline/hazard_changes.hpp"

#include "sys/text.hpp"

#include <algorithm>

namespace kb {

namespace {

/// Against the earlier build that leaves the least to explain.
hazards::Changes mildest_changes(const std::vector<HazardSummary>& earlier, const HazardSummary& now) {
  std::vector<hazards::Changes> all;
  all.reserve(earlier.size());
  for (const HazardSummary& before : earlier) {
    all.push_back(hazards::compare(before, now));
  }
  return std::ranges::min(all, {}, [](const hazards::Changes& changes) {
    return std::tuple(changes.worse.size(), changes.doubtful.size(), changes.better.size());
  });
}

void add_new_causes(std::vector<hazards::Change>& changes, const std::vector<hazards::Change>& more) {
  for (const hazards::Change& change : more) {
    if (std::ranges::count(changes, change.cause, &hazards::Change::cause) == 0) {
      changes.push_back(change);
    }
  }
}

std::vector<HazardSummary> all_summaries(const HazardTexts& texts) {
  std::vector<HazardSummary> summaries;
  for (const std::string& text : texts) {
    if (auto summary = parse_hazard_summary(text); summary) {
      summaries.push_back(std::move(*summary));
    }
  }
  return summaries;
}

} // namespace

std::vector<HazardSummary> current_summaries(const HazardTexts& texts) {
  std::vector<HazardSummary> summaries = all_summaries(texts);
  std::erase_if(summaries, std::not_fn(hazards::is_current));
  return summaries;
}

std::vector<HazardSummary> known_summaries(const HazardTexts& texts) {
  std::vector<HazardSummary> current = current_summaries(texts);
  if (!current.empty()) {
    return current;
  }
  std::vector<HazardSummary> older = all_summaries(texts);
  std::erase_if(older, [](const HazardSummary& summary) {
    return summary.version < 1 || summary.version > hazards::k_version;
  });
  return older;
}

bool model_same_code(const HazardTexts& one, const HazardTexts& other) {
  return one == other || std::ranges::equal(all_summaries(one), all_summaries(other),
                                            [](const HazardSummary& a, const HazardSummary& b) {
                                              return a.launch != b.launch && a.guessed == b.guessed;
                                            });
}

void take_known_times(HazardTexts& texts, const HazardTexts& from) {
  const std::vector<HazardSummary> timed = current_summaries(from);
  std::vector<HazardSummary> own = current_summaries(texts);
  if (timed.size() == 1 && own.size() == 1) {
    own[0].launch = timed[0].launch;
    own[0].known = timed[0].known;
    texts = {to_text(own[0])};
  }
}

hazards::Changes hazard_changes(const HazardTexts& before, const HazardTexts& after) {
  if (before == after) {
    return {};
  }
  const std::vector<HazardSummary> earlier = known_summaries(before);
  if (earlier.empty()) {
    return {};
  }
  hazards::Changes all;
  for (const HazardSummary& now : known_summaries(after)) {
    const hazards::Changes changes = mildest_changes(earlier, now);
    add_new_causes(all.worse, changes.worse);
    add_new_causes(all.doubtful, changes.doubtful);
    add_new_causes(all.better, changes.better);
  }
  return all;
}

hazards::Changes hazard_changes(const BaselineRow& before, const BaselineRow& after) {
  return before.provisional == after.provisional ? hazard_changes(before.hazards, after.hazards)
                                                 : hazards::Changes();
}

std::vector<hazards::Change> slight_losses(const BaselineRow& before, const BaselineRow& after) {
  const std::vector<HazardSummary> earlier = current_summaries(before.hazards);
  const std::vector<HazardSummary> now = current_summaries(after.hazards);
  if (earlier.empty() || now.empty() || before.provisional != after.provisional) {
    return {};
  }
  std::vector<hazards::Change> losses;
  for (const hazards::Cause& cause : hazards::causes()) {
    const auto weight = [&](const HazardSummary& summary) { return summary.weight_of(cause.key); };
    const int old_weight = weight(std::ranges::max(earlier, {}, weight));
    const int new_weight = weight(std::ranges::max(now, {}, weight));
    const bool is_hazard = cause.kind == hazards::Kind::hazard;
    if (old_weight != new_weight && (is_hazard ? old_weight : new_weight) == 0) {
      losses.push_back({&cause, is_hazard ? hazards::Change::How::gained : hazards::Change::How::lost,
                        old_weight, new_weight});
    }
  }
  return losses;
}

bool has_lost_best_build(const BaselineRow& before, const BaselineRow& after) {
  return before.hazards.size() > 1 && !after.hazards.empty() &&
         std::ranges::any_of(before.hazards, [&](const std::string& earlier) {
           return std::ranges::none_of(after.hazards, [&](const std::string& now) {
             return hazard_changes(HazardTexts{earlier}, HazardTexts{now}).worse.empty();
           });
         });
}

std::string change_text(const hazards::Change& change) {
  if (change.cause->kind == hazards::Kind::loss) {
    return change.how != hazards::Change::How::gained ? "is faster by the model"
                                                      : sprint("has {}", change.cause->title);
  }
  constexpr std::string_view k_verbs[] = {"gained", "spends more on", "spends less on", "lost"};
  return sprint("{} {}", k_verbs[static_cast<std::size_t>(change.how)], change.cause->title);
}

} // namespace kb
