#include "compare/time_verdict.hpp"

#include "model/run.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// In nanoseconds. Where a kernel lies in memory can change each launch by about this much.
constexpr double k_least_loss_of_launch = 500;
/// The time of a copy depends on the host, so the same copies may slow down by this share.
constexpr double k_least_transfer_threshold = 0.5;
/// A doubt about less than this share of the whole time holds nothing up.
constexpr double k_slight_share = 0.005;
constexpr std::size_t k_most_named_rows = 3;

using TimedRows = std::vector<TimedRow*>;

Speed speed_of(const TimeRatio& ratio, double threshold) {
  if (ratio.low > 1 + threshold) {
    return Speed::slower;
  }
  if (ratio.high > 1 + threshold) {
    return Speed::unknown;
  }
  return ratio.high < 1 && ratio.value * (1 + threshold) < 1 ? Speed::faster : Speed::same;
}

bool is_unchanged_transfer(const TimedRow& row) {
  return row.pair.is_transfer && row.before.count == row.after.count && row.before.bytes == row.after.bytes;
}

double threshold_of(const TimedRow& row) {
  const double least =
      is_unchanged_transfer(row)
          ? k_least_transfer_threshold
          : k_least_loss_of_launch * static_cast<double>(row.before.count) / row.before.time.nanoseconds;
  return std::max(row.pair.threshold.value_or(INFINITY), least);
}

/// "a, b, c and 2 more", those that changed most first.
std::string labels_text(TimedRows rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const TimedRow* row) { return std::abs(row->loss()); });
  std::vector<std::string> labels;
  for (const TimedRow* row : std::span(rows).first(std::min(rows.size(), k_most_named_rows))) {
    labels.push_back(row->pair.label);
  }
  return join(labels, ", ") +
         (rows.size() > labels.size() ? sprint(" and {} more", rows.size() - labels.size()) : "");
}

class TimeJudge {
public:
  TimeJudge(const WorkPairs& pairs, std::span<const Work> before, std::span<const Work> after,
            std::int64_t look)
      : m_pairs(pairs), m_before(before), m_after(after),
        // The whole, and the work among which time has moved, have intervals too.
        m_risk(risk_of_one(std::ssize(pairs.pairs) + 2, look)) {}

  TimeVerdict run() {
    for (const WorkPair& pair : m_pairs.pairs) {
      TimedRow& row = m_verdict.rows.emplace_back(TimedRow{pair});
      measure(row, {&row});
      row.speed = row.ratio               ? speed_of(*row.ratio, threshold_of(row))
                  : pair.old_name.empty() ? Speed::added
                                          : Speed::removed;
    }
    judge_whole();
    for (TimedRow& row : m_verdict.rows) {
      row.is_slight = is_slight(row);
    }
    weigh_moved_time();
    add_reasons();
    conclude();
    return std::move(m_verdict);
  }

private:
  template <class Predicate>
  TimedRows rows_where(const Predicate& holds) {
    TimedRows rows;
    for (TimedRow& row : m_verdict.rows) {
      if (holds(row)) {
        rows.push_back(&row);
      }
    }
    return rows;
  }

  /// What each run spent on `parts`. Their counts go to `sum`.
  static std::vector<TimeSample> samples_of(std::span<const Work> runs, const TimedRows& parts,
                                            std::string WorkPair::*name, WorkItem& sum) {
    std::vector<TimeSample> samples;
    for (const Work& work : runs) {
      sum = {};
      for (const TimedRow* part : parts) {
        if (const auto found = work.find(part->pair.*name); found != work.end()) {
          sum.time.nanoseconds += found->second.time.nanoseconds;
          sum.time.variance += found->second.time.variance;
          sum.count += found->second.count;
          sum.bytes += found->second.bytes;
        }
      }
      samples.push_back(sum.time);
    }
    sum.time = {usual_time(samples)};
    return samples;
  }

  /// Gives `row` the times of `parts` together.
  void measure(TimedRow& row, const TimedRows& parts) const {
    const std::vector<TimeSample> before = samples_of(m_before, parts, &WorkPair::old_name, row.before);
    const std::vector<TimeSample> after = samples_of(m_after, parts, &WorkPair::new_name, row.after);
    if (row.before.time.nanoseconds > 0 && row.after.time.nanoseconds > 0) {
      row.ratio = ratio_of(before, after, m_risk);
    }
  }

  void judge_whole() {
    TimedRow& whole = m_verdict.whole = {.pair = {.label = "in all", .threshold = m_pairs.threshold}};
    const TimedRows parts =
        rows_where([](const TimedRow& row) { return !is_unchanged_transfer(row) && row.pair.threshold; });
    measure(whole, parts);
    if (!whole.ratio) {
      return;
    }
    // What a rule allows one kernel must not fail the whole.
    for (const TimedRow* row : parts) {
      const double extra = std::max(*row->pair.threshold - m_pairs.threshold, 0.0);
      *whole.pair.threshold += extra * row->before.time.nanoseconds / whole.before.time.nanoseconds;
    }
    whole.speed = speed_of(*whole.ratio, threshold_of(whole));
  }

  bool is_slight(const TimedRow& row) const {
    if (row.speed != Speed::unknown || row.pair.has_own_threshold ||
        row.ratio->value > 1 + threshold_of(row)) {
      return false;
    }
    const double worst_loss = (row.ratio->high - 1) * row.before.time.nanoseconds;
    return is_unchanged_transfer(row) ||
           worst_loss < k_slight_share * m_verdict.whole.before.time.nanoseconds;
  }

  /// Sets the work that grew against the work that shrank, as one row.
  void weigh_moved_time() {
    const TimedRows grown = rows_where([](const TimedRow& row) {
      const bool has_grown =
          row.ratio && !is_unchanged_transfer(row) && row.ratio->value > 1 + threshold_of(row);
      return (has_grown || row.speed == Speed::added) && !row.pair.has_own_threshold;
    });
    const TimedRows shrunk = rows_where([](const TimedRow& row) {
      const bool has_shrunk =
          row.ratio && !is_unchanged_transfer(row) && row.ratio->value * (1 + threshold_of(row)) < 1;
      return has_shrunk || row.speed == Speed::removed;
    });
    if (grown.empty() || shrunk.empty()) {
      return;
    }
    const Speed speed = speed_together(grown, shrunk);
    const TimedRows gone =
        rows_where([](const TimedRow& row) { return row.speed == Speed::removed && !row.pair.is_transfer; });
    for (TimedRow* row : grown) {
      const bool is_replacement = row->speed == Speed::added && !row->pair.is_transfer && !gone.empty();
      if (is_replacement) {
        row->reasons.emplace_back().text = "it runs in place of " + labels_text(gone);
      }
      if (speed > Speed::unknown && row->ratio) {
        row->speed = Speed::moved;
        row->reasons.emplace_back().text = "the time has moved here from " + labels_text(shrunk);
      } else if (speed <= Speed::unknown && (is_replacement || row->speed == Speed::slower)) {
        row->speed = speed;
      }
    }
  }

  /// The threshold applies to the time that is in question, and not to what a long kernel has kept.
  Speed speed_together(const TimedRows& grown, const TimedRows& shrunk) const {
    double in_question = 0;
    for (const TimedRow* row : grown) {
      in_question += row->before.time.nanoseconds;
    }
    for (const TimedRow* row : shrunk) {
      in_question -= row->loss();
    }
    TimedRows parts = grown;
    parts.insert(parts.end(), shrunk.begin(), shrunk.end());
    TimedRow together;
    measure(together, parts);
    together.pair.threshold = m_pairs.threshold * in_question / together.before.time.nanoseconds;
    return speed_of(*together.ratio, threshold_of(together));
  }

  void add_reasons() {
    TimedRow& whole = m_verdict.whole;
    for (TimedRow& row : m_verdict.rows) {
      const bool adds_to_loss = row.speed == Speed::added && whole.speed == Speed::slower;
      if (row.speed == Speed::slower || (row.speed == Speed::unknown && !row.is_slight) || adds_to_loss ||
          row.is_cleared()) {
        row.reasons.insert(row.reasons.end(), row.pair.causes.begin(), row.pair.causes.end());
      }
      if (row.speed == Speed::slower && row.reasons.empty()) {
        row.reasons.emplace_back().text = row.pair.unexplained;
      }
    }
    if (whole.speed == Speed::slower) {
      const double least = (whole.loss() / 10) / static_cast<double>(m_verdict.rows.size());
      const TimedRows grown =
          rows_where([&](const TimedRow& row) { return row.loss() > least && !is_unchanged_transfer(row); });
      whole.reasons.emplace_back().text =
          sprint("{} more, in {}", time_text(whole.loss()), labels_text(grown));
    }
  }

  void conclude() {
    std::ranges::stable_sort(m_verdict.rows, {}, [](const TimedRow& row) {
      const Speed rank = row.is_slight ? Speed::same : row.speed;
      return std::pair(rank, rank == Speed::same ? -row.after.time.nanoseconds : -std::abs(row.loss()));
    });
    m_verdict.speed = m_verdict.whole.speed;
    for (const TimedRow& row : m_verdict.rows) {
      if (row.speed <= Speed::unknown && !row.is_slight) {
        m_verdict.speed = std::min(m_verdict.speed, row.speed);
      }
    }
  }

  const WorkPairs& m_pairs;
  std::span<const Work> m_before;
  std::span<const Work> m_after;
  double m_risk;
  TimeVerdict m_verdict;
};

} // namespace

std::string_view speed_name(Speed speed) {
  constexpr std::string_view k_names[] = {"slower",  "cannot tell", "moved", "added",
                                          "removed", "faster",      "same"};
  return k_names[static_cast<std::size_t>(speed)];
}

Outcome TimeVerdict::outcome() const {
  if (speed == Speed::slower) {
    return Outcome::violation;
  }
  return speed == Speed::unknown ? Outcome::could_not_tell : Outcome::passes;
}

TimeVerdict judge_times(const WorkPairs& pairs, std::span<const Work> before, std::span<const Work> after,
                        std::int64_t look) {
  return TimeJudge(pairs, before, after, look).run();
}

} // namespace kb
