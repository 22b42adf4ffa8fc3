#include "compare/race.hpp"

#include "store/profile.hpp"
#include "sys/error.hpp"
#include "sys/scratch.hpp"

#include <chrono>

namespace kb {

namespace {

constexpr std::size_t k_least_runs = 3;
constexpr std::int64_t k_most_runs_when_slower = 6;
constexpr std::size_t k_most_quoted_lines = 20;

std::string last_lines(std::string_view output) {
  const std::vector<std::string_view> lines = split(output, '\n');
  std::string text;
  for (const std::string_view line : std::span(lines).last(std::min(lines.size(), k_most_quoted_lines))) {
    text += sprint("\n  | {}", printable(line.substr(0, 400)));
  }
  return text;
}

void require_whole_run(const Run& run, std::string_view title) {
  if (!run.is_whole()) {
    throw Error("some of the work of {} was not recorded, so it cannot be timed: {}", title,
                printable(*(run.problems.empty() ? run.incomplete : run.problems).begin()));
  }
}

WorkPairs pair_profiles(const fs::path& before, const fs::path& after, const RaceOptions& options) {
  const Measurements earlier = options.read(before);
  return pair_work(earlier, options.read(after), options.pairing);
}

void describe_runs(const Run& before, const Run& after, TimeVerdict& verdict) {
  verdict.gpu = printable(join(std::vector(after.gpus.begin(), after.gpus.end()), " and "));
  const auto is_alike = [](const auto& one, const auto& other) { return one.first == other.first; };
  if (verdict.speed == Speed::same && std::ranges::equal(before.kernels, after.kernels, is_alike)) {
    verdict.notes.emplace_back("both sides ran the same machine code; if they should not have, build again");
  }
}

/// A contender and its runs.
class Lane {
public:
  explicit Lane(const Contender& contender) : m_contender(contender), m_folder(new_scratch_path()) {}

  const fs::path& folder() const { return m_folder; }
  const Run& last_run() const { return m_last_run; }
  std::span<const Work> runs_from(std::size_t first) const { return std::span(m_runs).subspan(first); }
  /// Whether the first run did other work than the rest, as in filling a cache.
  bool has_warmed_up() const { return m_has_warmed_up; }

  void run(const RaceOptions& options) {
    const Run run = run_once(m_contender, m_folder, options);
    m_runs.push_back(work_of(run));
    const bool has_range = !options.profile.range.empty() || !options.profile.skipped_range.empty();
    std::string difference = has_autotuned(run) && !has_range ? "it autotunes in each run" : "";
    if (m_runs.size() > 1 && difference.empty()) {
      difference = difference_in_work(m_runs[m_runs.size() - 2], m_runs.back());
    }
    if (!difference.empty() && m_runs.size() > 2) {
      throw Error(
          "{} does different work each time: {}. Fix its seed and its number of steps, or time only its "
          "steady part with --range or --skip-range",
          m_contender.title, difference);
    }
    m_has_warmed_up |= !difference.empty();
    m_last_run = run;
  }

private:
  const Contender& m_contender;
  fs::path m_folder;
  std::vector<Work> m_runs;
  Run m_last_run;
  bool m_has_warmed_up = false;
};

std::string doubt_text(const TimeVerdict& verdict) {
  const auto row = std::ranges::find_if(
      verdict.rows, [](const TimedRow& each) { return each.speed == Speed::unknown && !each.is_slight; });
  return sprint("; cannot yet tell {}", row == verdict.rows.end() ? "the whole" : row->pair.label);
}

} // namespace

bool is_known(const TimeVerdict& verdict) {
  if (verdict.speed != Speed::slower || verdict.runs >= k_most_runs_when_slower) {
    return verdict.speed != Speed::unknown;
  }
  return std::ranges::none_of(verdict.rows, [](const TimedRow& row) {
    return row.speed == Speed::unknown && !row.is_slight && row.ratio &&
           row.ratio->value > 1 + row.pair.threshold.value_or(0);
  });
}

Run run_once(const Contender& contender, const fs::path& folder, const RaceOptions& options) {
  if (contender.prepare) {
    contender.prepare();
  }
  ProfileOptions how = options.profile;
  how.is_captured = true;
  how.directory = contender.directory;
  if (!contender.directory.empty()) {
    how.variables["PWD"] = contender.directory;
  }
  if (environment("TRITON_CACHE_AUTOTUNING").empty()) {
    how.variables["TRITON_CACHE_AUTOTUNING"] = "1"; // Only the first run then tries the candidates.
  }
  Profiled profiled = record_profile(contender.command, folder, how);
  if (const Exit& exit = profiled.exit; !exit.ok()) {
    throw Error("{} failed with {}, so it cannot be timed{}", contender.title,
                exit.signal != 0 ? sprint("signal {}", exit.signal) : sprint("exit status {}", exit.code),
                last_lines(profiled.output));
  }
  if (!profiled.failure.empty()) {
    throw Error("{} cannot be timed: {}", contender.title, profiled.failure);
  }
  require_whole_run(profiled.run, contender.title);
  return std::move(profiled.run);
}

TimeVerdict race(const Contender& before, const Contender& after, const RaceOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  std::array<Lane, 2> lanes{Lane(before), Lane(after)};
  std::optional<WorkPairs> pairs;
  std::string doubt;
  std::int64_t looks = 0;
  for (std::size_t round = 1;; ++round) {
    options.tell(sprint("run {} of each side{}", round, doubt));
    // Each goes first in turn, so that a GPU which heats up favours neither.
    lanes[(round + 1) % 2].run(options);
    lanes[round % 2].run(options);
    require_same_gpu(lanes[0].last_run(), lanes[1].last_run());
    // The first run may be cold, so it counts only where it agrees with the next two.
    const std::size_t first =
        round > k_least_runs || lanes[0].has_warmed_up() || lanes[1].has_warmed_up() ? 1 : 0;
    if (round - first < k_least_runs) {
      continue;
    }
    if (!pairs) {
      pairs = pair_profiles(lanes[0].folder(), lanes[1].folder(), options);
    }
    TimeVerdict verdict = judge_times(*pairs, lanes[0].runs_from(first), lanes[1].runs_from(first), ++looks);
    verdict.runs = static_cast<std::int64_t>(round);
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    if (!options.is_settled(verdict) && spent.count() < options.seconds) {
      doubt = doubt_text(verdict);
      continue;
    }
    describe_runs(lanes[0].last_run(), lanes[1].last_run(), verdict);
    if (verdict.speed == Speed::unknown) {
      verdict.notes.emplace_back(
          "the time is up: the runs vary too much, or the loss is too near the threshold; use a "
          "GPU that nothing else does, or raise --time-limit");
    }
    return verdict;
  }
}

TimeVerdict compare_profiles(const fs::path& before, const fs::path& after, const RaceOptions& options) {
  const auto read = [](const fs::path& folder) {
    Run run = read_profile(folder);
    require_whole_run(run, printable(display_path(folder)));
    if (std::ranges::all_of(run.kernels, [](const auto& entry) { return entry.second.launches.empty(); })) {
      throw Error("{}: this profile has no launch; record it again", printable(display_path(folder)));
    }
    return run;
  };
  const Run old_run = read(before);
  const Run new_run = read(after);
  require_same_gpu(old_run, new_run);
  TimeVerdict verdict = judge_times(pair_profiles(before, after, options), std::array{work_of(old_run)},
                                    std::array{work_of(new_run)}, 1);
  describe_runs(old_run, new_run, verdict);
  verdict.notes.emplace_back(
      "a profile is one run, so the intervals assume a quiet GPU; comparing the commands measures the noise");
  if (has_autotuned(old_run) || has_autotuned(new_run)) {
    verdict.notes.emplace_back(
        "the autotuner ran, and its trials count as work unless a range left them out");
  }
  return verdict;
}

} // namespace kb
