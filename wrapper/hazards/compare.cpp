#include "hazards/rule.hpp"

#include <algorithm>

// Two measures say whether a hazard grew. One is its cost for each unit of the kernel's other work, which
// unrolling and a change of the loops leave alone, but which also rises when that work shrinks. The other is
// its cost outright, which guessed trip counts can upset. A hazard is worse when both agree.

namespace kb::hazards {
namespace {

// Each is a share of the old kernel's cost.
constexpr double k_new_hazard_growth = 0.28;
constexpr double k_old_hazard_growth = 0.4; ///< More, since any edit shifts the mix a little.
constexpr double k_overall_growth = 0.2;    ///< All hazards together, so that a good trade passes.
constexpr double k_outright_growth = 0.12;
constexpr double k_overwhelming_growth = 1.5; ///< A new hazard this heavy counts even if the loops changed.
constexpr double k_plain_outright_growth = 1; ///< With this much, less is asked of the first measure.
constexpr double k_believable_growth =
    16; ///< More means that a loop came or was rewritten, and says nothing.
constexpr double k_growth_in_new_loop = 0.5; ///< So more is then asked of the first measure.
constexpr double k_growth_after_loss = 0.25;

constexpr int k_significant_weight = 25;
constexpr int k_least_decisive_weight = 15;
constexpr int k_least_supporting_weight = 5;
constexpr int k_asset_fall = 4; ///< An asset is lost when its weight falls this many times.

/// The percentage of the kernel's cost that is in no hazard.
double cured_share(const HazardSummary& summary) {
  int share = 100;
  for (const Cause& cause : causes()) {
    share -= cause.kind == Kind::hazard ? summary.weight_of(cause.key) : 0;
  }
  return std::max(share, 1);
}

/// How an edit changed a kernel as a whole.
struct Growth {
  double cured_before = 0;
  double cured_after = 0;
  double of_cost = 0;
  double of_hazards = 0;

  Growth(const HazardSummary& before, const HazardSummary& after)
      : cured_before(cured_share(before)), cured_after(cured_share(after)),
        of_cost(static_cast<double>(after.cost) /
                    static_cast<double>(std::max<std::int64_t>(before.cost, 1)) -
                1),
        of_hazards(cured_before / cured_after - 1) {}

  /// What the hazard adds to the old kernel's cost, if the other work is the same.
  double of(const Change& change) const {
    return (change.after * cured_before / cured_after - change.before) / 100;
  }
  double outright(const Change& change) const { return (change.after * (1 + of_cost) - change.before) / 100; }
};

bool is_worse_hazard(const Change& change, const Growth& growth) {
  const double own = growth.of(change);
  if (change.before < k_significant_weight && std::min(own, growth.of_hazards) >= k_overwhelming_growth) {
    return true;
  }
  if (growth.of_cost > k_believable_growth) {
    return std::min(own, growth.of_hazards) >= k_growth_in_new_loop;
  }
  if (growth.outright(change) >= k_plain_outright_growth && growth.of_cost >= k_plain_outright_growth) {
    return own >= k_overall_growth && change.after >= k_significant_weight;
  }
  const bool relative = own >= (change.before == 0 ? k_new_hazard_growth : k_old_hazard_growth) &&
                        growth.of_hazards >= k_overall_growth;
  const bool outright = growth.of_cost >= k_outright_growth && growth.outright(change) >= k_outright_growth;
  return relative && outright;
}

bool is_lost_asset(const Rule& rule, const Change& change, const Growth& growth) {
  const int least = rule.is_decisive ? k_least_decisive_weight : k_least_supporting_weight;
  // A weight also falls when other work grows, so what is left of the asset must be less outright too.
  const double left = change.after * (1 + std::max(growth.of_cost, 0.0));
  const bool is_gone = change.after == 0 || (rule.is_decisive && left * k_asset_fall <= change.before);
  if (change.before < least || !is_gone) {
    return false;
  }
  return rule.is_decisive || std::max(growth.of_cost, growth.of_hazards) >= k_growth_after_loss;
}

std::vector<Change> worse_after(const HazardSummary& before, const HazardSummary& after) {
  const Growth growth(before, after);
  // A decisive asset explains the hazards that its loss brings, so it comes first. Other assets come last.
  std::vector<std::pair<std::pair<int, double>, Change>> ranked;
  for (std::size_t place = 0; place < causes().size(); ++place) {
    const Rule& rule = *rules()[place];
    const std::string_view key = rule.cause.key;
    Change change = {&causes()[place], Change::How::lost, before.weight_of(key), after.weight_of(key)};
    if (rule.cause.kind == Kind::hazard && is_worse_hazard(change, growth)) {
      change.how = change.before == 0 ? Change::How::gained : Change::How::heavier;
      ranked.push_back({{1, -growth.of(change)}, change});
    } else if (rule.cause.kind == Kind::asset && is_lost_asset(rule, change, growth)) {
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
  if (!is_current(before) || !is_current(after) || before == after) {
    return {};
  }
  Changes changes = {worse_after(before, after), worse_after(after, before)};
  std::ranges::transform(changes.better, changes.better.begin(), undone);
  return changes;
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

bool has_asset(const HazardSummary& summary, std::string_view key) {
  const Cause* cause = find_cause(key);
  return cause != nullptr && cause->kind == Kind::asset && summary.weight_of(key) > 0;
}

} // namespace kb::hazards
