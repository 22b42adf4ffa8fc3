#include "hazards/guesses.hpp"
#include "hazards/rule.hpp"

#include <algorithm>

// Time decides whether a kernel is worse, and the weights say why.

namespace kb::hazards {
namespace {

/// The model is surer of a slowdown that a hazard or a lost asset explains, and of one at a known launch.
constexpr double k_explained_ratio = 1.15;
constexpr double k_unexplained_ratio = 1.3;
constexpr double k_known_launch_ratio = 1.2;
constexpr double k_doubtful_ratio = 1.5; ///< For a warning about some of the guesses.

constexpr double k_least_job_change = 1.2;
constexpr double k_least_reduction = 32;
constexpr double k_least_bytes_left = 0.25;
constexpr double k_negligible_ratio = 1.1;
constexpr double k_least_explained_share = 0.25;
constexpr double k_occupancy_fall = 0.8;

constexpr int k_significant_weight = 25;
constexpr int k_overwhelming_weight = 50;
constexpr int k_least_decisive_weight = 15;
constexpr int k_least_supporting_weight = 5;
constexpr int k_asset_fall = 4; ///< An asset is lost when its weight falls this many times.

/// Whether a kernel can read so much more than it writes that its results say nothing of its job.
bool reduces(const std::vector<Estimate>& estimates) {
  return std::ranges::any_of(
      estimates, [](const Estimate& each) { return each.bytes_in > k_least_reduction * each.bytes_out; });
}

/// How many times as much of the job the new code does. Reading more for the same result is not more of it,
/// nor is writing more from the same input.
double job_ratio(const Estimate& before, const Estimate& after, bool is_reduction) {
  std::vector<double> ratios;
  for (double Estimate::*bytes : {&Estimate::bytes_in, &Estimate::bytes_out}) {
    if (before.*bytes > 0 && after.*bytes > 0 && !(is_reduction && bytes == &Estimate::bytes_out)) {
      ratios.push_back(after.*bytes / before.*bytes);
    }
  }
  if (ratios.empty()) {
    return 1;
  }
  const auto [least, most] = std::ranges::minmax(ratios);
  // With one measure only, the kernel may as well have dropped a needless input.
  const bool has_shrunk = ratios.size() > 1 && most <= 1 / k_least_job_change;
  return least >= k_least_job_change || has_shrunk ? most : 1;
}

bool is_plausible(Guess guess, const std::vector<Estimate>& before, const std::vector<Estimate>& after) {
  if (guess == Guess::tall_block) {
    return may_have_tall_block(before);
  }
  // A stride of 1 that lays rows on top of each other is the pitch of those rows.
  const auto overlaps = [&](const std::vector<Estimate>& side) {
    return bytes_of(under(guess, side)) < k_least_bytes_left * bytes_of(side.front());
  };
  return guess != Guess::unit_strides || !(overlaps(before) || overlaps(after));
}

/// One for each plausible guess, the least first.
std::vector<Slowdown> slowdowns(const HazardSummary& old_summary, const HazardSummary& new_summary) {
  const bool is_known = old_summary.launch.starts_with(new_summary.launch.substr(0, k_job_digest_length)) &&
                        !old_summary.known.empty() && !new_summary.known.empty();
  const std::vector<Estimate>& before = is_known ? old_summary.known : old_summary.guessed;
  const std::vector<Estimate>& after = is_known ? new_summary.known : new_summary.guessed;
  std::vector<Slowdown> all;
  for (std::size_t number = 0; number < k_guess_keys.size() && !before.empty() && !after.empty(); ++number) {
    const auto guess = static_cast<Guess>(number);
    const Estimate& old_one = under(guess, before);
    const Estimate& new_one = under(guess, after);
    if (is_plausible(guess, before, after)) {
      const double job = job_ratio(old_one, new_one, reduces(before) && reduces(after));
      all.push_back({new_one.cycles / std::max(old_one.cycles, 1.0) / job, guess, is_known, job != 1});
    }
  }
  // What a cache would hide still costs those whose data is large, so that guess can only raise a doubt.
  if (!all.empty() && all.back().guess == Guess::cached && all.back().ratio < all.front().ratio) {
    all.pop_back();
  }
  std::ranges::stable_sort(all, {}, &Slowdown::ratio);
  return all;
}

bool is_lost_asset(const Rule& rule, const Change& change, double ratio) {
  const int least = rule.is_decisive ? k_least_decisive_weight : k_least_supporting_weight;
  // A weight also falls when other work grows, so what is left of the asset must be less outright too.
  const bool is_gone =
      change.after == 0 || (rule.is_decisive && change.after * ratio * k_asset_fall <= change.before);
  return change.before >= least && is_gone;
}

/// The hazards and assets that account for a good part of a slowdown.
std::vector<Change> reasons_for(double ratio, const HazardSummary& before, const HazardSummary& after) {
  // A decisive asset explains the hazards that its loss brings, so it comes first. Other assets come last.
  std::vector<std::pair<std::pair<int, double>, Change>> ranked;
  for (std::size_t place = 0; place < rules().size(); ++place) {
    const Rule& rule = *rules()[place];
    Change change = {&causes()[place], Change::How::lost, before.weight_of(rule.cause.key),
                     after.weight_of(rule.cause.key)};
    const double growth = (change.after * ratio - change.before) / 100;
    if (rule.cause.kind == Kind::hazard && change.after > change.before &&
        growth >= k_least_explained_share * (ratio - 1)) {
      change.how = change.before == 0 ? Change::How::gained : Change::How::heavier;
      ranked.push_back({{1, -growth}, change});
    } else if (rule.cause.kind == Kind::asset && is_lost_asset(rule, change, ratio)) {
      ranked.push_back({{rule.is_decisive ? 0 : 2, change.after - change.before}, change});
    }
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  std::vector<Change> changes;
  changes.reserve(ranked.size());
  for (const auto& entry : ranked) {
    changes.push_back(entry.second);
  }
  return changes;
}

Change unexplained(const HazardSummary& before, const HazardSummary& after) {
  const bool has_fewer_warps =
      static_cast<double>(after.warps) < k_occupancy_fall * static_cast<double>(before.warps);
  return {find_cause(has_fewer_warps ? k_low_occupancy : k_more_work)};
}

/// Fills `worse` or `doubtful`.
Changes losses(const HazardSummary& before, const HazardSummary& after) {
  const std::vector<Slowdown> all = slowdowns(before, after);
  if (all.empty() || all.back().ratio < k_explained_ratio) {
    return {};
  }
  // The weights are those of the usual guess.
  const double usual_ratio = std::ranges::find(all, Guess::usual, &Slowdown::guess)->ratio;
  std::vector<Change> reasons = reasons_for(std::max(usual_ratio, k_explained_ratio), before, after);
  const double needed = !reasons.empty()         ? k_explained_ratio
                        : all[0].is_launch_known ? k_known_launch_ratio
                                                 : k_unexplained_ratio;
  if (reasons.empty()) {
    reasons.push_back(unexplained(before, after));
  }
  reasons[0].slowdown = all.front();
  if (all.front().ratio >= needed) {
    return {.worse = reasons};
  }
  if (all.back().ratio < k_doubtful_ratio) {
    return {};
  }
  reasons[0].slowdown->ratio = all.back().ratio;
  reasons[0].is_doubtful = true;
  return {.doubtful = {reasons[0]}};
}

/// Weights of two versions differ, but hardly by all of a hazard or an asset.
std::vector<Change> losses_between_versions(const HazardSummary& before, const HazardSummary& after) {
  std::vector<Change> changes;
  for (std::size_t place = 0; place < rules().size(); ++place) {
    const Cause& cause = causes()[place];
    const int old_weight = before.weight_of(cause.key);
    const int new_weight = after.weight_of(cause.key);
    if (rules()[place]->is_plain_to_see && old_weight == 0 && new_weight >= k_overwhelming_weight) {
      changes.push_back({&cause, Change::How::gained, 0, new_weight});
    } else if (rules()[place]->is_decisive && old_weight >= k_least_decisive_weight && new_weight == 0) {
      changes.push_back({&cause, Change::How::lost, old_weight, 0});
    }
  }
  return changes;
}

Change undone(const Change& change) {
  using How = Change::How;
  const How how = change.how == How::gained ? How::lost
                  : change.how == How::lost ? How::gained
                                            : How::lighter;
  return {change.cause, how, change.after, change.before};
}

} // namespace

bool is_current(const HazardSummary& summary) {
  return summary.version == k_version;
}

Changes compare(const HazardSummary& before, const HazardSummary& after) {
  if (std::max(before.version, after.version) > k_version || before == after) {
    return {};
  }
  if (before.version != after.version) {
    return {.worse = losses_between_versions(before, after)};
  }
  Changes changes = losses(before, after);
  std::ranges::transform(losses(after, before).worse, std::back_inserter(changes.better), undone);
  // The first version's cost was no time, and tells nothing where no hazard or asset bears it out.
  for (std::vector<Change>* list : {&changes.worse, &changes.doubtful, &changes.better}) {
    std::erase_if(
        *list, [&](const Change& change) { return !is_current(after) && change.cause->kind == Kind::loss; });
  }
  return changes;
}

Slowdown slowdown_between(const HazardSummary& before, const HazardSummary& after) {
  const std::vector<Slowdown> all = slowdowns(before, after);
  return all.empty() ? Slowdown() : all.front();
}

bool is_no_slower(const HazardSummary& before, const HazardSummary& after) {
  const std::vector<Slowdown> all = slowdowns(before, after);
  return !all.empty() && all.back().ratio < k_negligible_ratio &&
         std::ranges::none_of(all, &Slowdown::has_other_job);
}

std::vector<Weighed> significant(const HazardSummary& summary) {
  std::vector<Weighed> found;
  for (const Cause& cause : causes()) {
    const int weight = summary.weight_of(cause.key);
    if (cause.kind == Kind::hazard && weight >= k_significant_weight) {
      found.push_back({&cause, weight});
    }
  }
  std::ranges::stable_sort(found, std::greater{}, &Weighed::weight);
  return found;
}

bool rests_on_guess(const HazardSummary& summary, const Cause& cause) {
  const std::vector<Estimate>& estimates = summary.known.empty() ? summary.guessed : summary.known;
  const double share = summary.weight_of(cause.key) / 100.0;
  return std::ranges::any_of(estimates, [&](const Estimate& other) {
    return other.guess != Guess::long_loops && other.guess != Guess::cached &&
           other.cycles < (1 - share / 2) * estimates.front().cycles;
  });
}

bool has_asset(const HazardSummary& summary, std::string_view key) {
  const Cause* cause = find_cause(key);
  return cause != nullptr && cause->kind == Kind::asset && summary.weight_of(key) > 0;
}

} // namespace kb::hazards
