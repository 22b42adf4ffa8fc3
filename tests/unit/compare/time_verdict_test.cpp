#include "compare/time_verdict.hpp"

#include "sys/text.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace kb;

namespace {

/// Milliseconds by kernel.
using Times = std::map<std::string, double>;

/// Makes up runs of two programs, and judges them as a race would.
struct MadeUpRace {
  Times before;
  Times after;
  double noise = 0.002; ///< The relative deviation of each kernel from run to run.
  double disturbed = 0; ///< The chance that a whole run takes up to three times as long.
  std::int64_t launches = 10;

  WorkPairs pairs() const {
    Times all = before;
    all.insert(after.begin(), after.end());
    WorkPairs result;
    for (const auto& [name, time] : all) {
      result.pairs.push_back({before.contains(name) ? name : "", after.contains(name) ? name : "", name});
    }
    return result;
  }

  Work one_run(const Times& times, std::mt19937& random) const {
    std::uniform_real_distribution<double> uniform;
    std::normal_distribution<double> normal(0, noise);
    const double load = uniform(random) < disturbed ? 1 + 2 * uniform(random) : 1;
    Work work;
    for (const auto& [name, time] : times) {
      work[name] = {{1e6 * time * load * std::exp(normal(random))}, launches};
    }
    return work;
  }

  TimeVerdict verdict(unsigned seed = 1, std::int64_t most_runs = 12) const {
    std::mt19937 random(seed);
    std::vector<Work> old_runs;
    std::vector<Work> new_runs;
    TimeVerdict result{.speed = Speed::unknown};
    for (std::int64_t runs = 1; runs <= most_runs && result.speed == Speed::unknown; ++runs) {
      old_runs.push_back(one_run(before, random));
      new_runs.push_back(one_run(after, random));
      if (runs >= 3) {
        result = judge_times(pairs(), old_runs, new_runs, runs - 2);
        result.runs = runs;
      }
    }
    return result;
  }

  int times_slower(unsigned trials) const {
    int count = 0;
    for (unsigned seed = 0; seed < trials; ++seed) {
      count += verdict(seed).speed == Speed::slower ? 1 : 0;
    }
    return count;
  }
};

Speed speed_in(const TimeVerdict& verdict, const std::string& name) {
  return std::ranges::find(verdict.rows, name, [](const TimedRow& row) { return row.pair.label; })->speed;
}

/// Runs of sixteen kernels on an H200: "old", "new" after an edit to each, and "loaded" by another process.
struct RecordedRuns {
  WorkPairs pairs;
  std::map<std::string, std::vector<Work>> runs;

  RecordedRuns() {
    const std::string text = read_file(KB_TESTS_DIR "/data/h200_runs.csv", k_mib);
    const std::vector<std::string_view> lines = split(text, '\n');
    const std::vector<std::string_view> headings = split(lines[0], ',');
    for (const std::string_view heading : std::span(headings).subspan(1)) {
      const std::string name(heading);
      pairs.pairs.push_back({name, name, name});
    }
    for (const std::string_view line : std::span(lines).subspan(1)) {
      const std::vector<std::string_view> cells = split(line, ',');
      Work& work = runs[std::string(cells[0])].emplace_back();
      for (std::size_t i = 1; i < cells.size(); ++i) {
        work[std::string(headings[i])] = {{static_cast<double>(*parse_integer(cells[i]))}, 10};
      }
    }
  }
};

} // namespace

TEST_CASE("Student's bounds are those of the printed tables") {
  CHECK(student_bound(0.05, 2) == doctest::Approx(4.303).epsilon(0.001));
  CHECK(student_bound(0.001, 4) == doctest::Approx(8.610).epsilon(0.001));
  CHECK(student_bound(0.01, 10) == doctest::Approx(3.169).epsilon(0.001));
  CHECK(student_bound(0.05, 60) == doctest::Approx(2.000).epsilon(0.001));
}

TEST_CASE("an interval holds the true ratio as often as it claims") {
  for (const std::size_t runs : {3, 6, 20}) {
    std::mt19937 random(7);
    std::lognormal_distribution<double> noise(0, 0.03);
    int misses = 0;
    for (int trial = 0; trial < 20000; ++trial) {
      std::vector<TimeSample> before(runs);
      std::vector<TimeSample> after(runs);
      std::ranges::generate(before, [&] { return TimeSample{1e6 * noise(random)}; });
      std::ranges::generate(after, [&] { return TimeSample{3e6 * noise(random)}; });
      const TimeRatio ratio = ratio_of(before, after, 0.05);
      misses += ratio.low > 3 || ratio.high < 3 ? 1 : 0;
    }
    CHECK(misses > 900);
    CHECK(misses < 1100);
  }
}

TEST_CASE("a clear case takes three runs") {
  for (const auto& [time, speed] : {std::pair(1.25, Speed::slower), std::pair(1.0, Speed::same),
                                    std::pair(1.02, Speed::same), std::pair(0.8, Speed::faster)}) {
    for (unsigned seed = 0; seed < 50; ++seed) {
      const TimeVerdict verdict = MadeUpRace{{{"a", 1}}, {{"a", time}}}.verdict(seed);
      CHECK(verdict.speed == speed);
      CHECK(verdict.runs == 3);
    }
  }
}

TEST_CASE("a program is not slower than itself, however noisy the GPU") {
  const Times times{{"a", 1}, {"b", 5}};
  CHECK(MadeUpRace{times, times}.times_slower(200) == 0);
  CHECK(MadeUpRace{times, times, 0.05}.times_slower(200) == 0);
  CHECK(MadeUpRace{times, times, 0.01, 0.3}.times_slower(200) == 0);
}

TEST_CASE("many kernels at their threshold, looked at again and again, raise few false alarms") {
  MadeUpRace race{.noise = 0.02};
  for (int i = 0; i < 40; ++i) {
    race.before[std::to_string(i)] = 1;
    race.after[std::to_string(i)] = 1.05;
  }
  CHECK(race.times_slower(100) <= 2);
}

TEST_CASE("one slow kernel among many is found, though the whole hardly changes") {
  MadeUpRace race;
  for (int i = 0; i < 500; ++i) {
    race.before[std::to_string(i)] = race.after[std::to_string(i)] = 1;
  }
  race.after["77"] = 1.3;
  const TimeVerdict verdict = race.verdict();
  CHECK(verdict.runs == 3);
  CHECK(verdict.rows[0].pair.label == "77");
  CHECK(verdict.rows[0].speed == Speed::slower);
  CHECK(verdict.rows[1].speed != Speed::slower);
  CHECK(verdict.whole.speed == Speed::same);
}

TEST_CASE("noise takes more runs, and too much of it gives no verdict") {
  const TimeVerdict noisy = MadeUpRace{{{"a", 1}}, {{"a", 1.25}}, 0.05}.verdict(1, 40);
  CHECK(noisy.speed == Speed::slower);
  CHECK(noisy.runs > 3);
  CHECK(MadeUpRace{{{"a", 1}}, {{"a", 1.06}}, 0.2}.verdict().outcome() == Outcome::could_not_tell);
}

TEST_CASE("a kernel of a few microseconds may lose a fraction of one") {
  CHECK(MadeUpRace{{{"a", 0.020}}, {{"a", 0.023}}}.verdict().speed == Speed::same);
  CHECK(MadeUpRace{{{"a", 0.020}}, {{"a", 0.040}}}.verdict().speed == Speed::slower);
}

TEST_CASE("time that has moved is no regression") {
  const TimeVerdict fused = MadeUpRace{{{"a", 10}, {"b", 10}}, {{"a", 18}}}.verdict();
  CHECK(fused.outcome() == Outcome::passes);
  CHECK(speed_in(fused, "a") == Speed::moved);
  CHECK(speed_in(fused, "b") == Speed::removed);
  CHECK(MadeUpRace{{{"a", 10}, {"b", 10}}, {{"a", 15}, {"b", 5}}}.verdict().outcome() == Outcome::passes);
  CHECK(MadeUpRace{{{"a", 10}, {"b", 10}}, {{"ab", 19}}}.verdict().outcome() == Outcome::passes);
}

TEST_CASE("a gain excuses only as much as it saves") {
  CHECK(speed_in(MadeUpRace{{{"a", 10}, {"b", 10}}, {{"a", 25}}}.verdict(), "a") == Speed::slower);
  CHECK(speed_in(MadeUpRace{{{"a", 1}, {"b", 100}}, {{"a", 10}, {"b", 94}}}.verdict(), "a") == Speed::slower);
  const TimeVerdict replaced = MadeUpRace{{{"a", 1}, {"big", 100}}, {{"other", 2}, {"big", 100}}}.verdict();
  CHECK(speed_in(replaced, "other") == Speed::slower);
  CHECK(replaced.rows[0].reasons.at(0).text == "it runs in place of a");
}

TEST_CASE("a new kernel counts only towards the whole") {
  CHECK(MadeUpRace{{{"a", 100}}, {{"a", 100}, {"b", 1}}}.verdict().speed == Speed::same);
  const TimeVerdict verdict = MadeUpRace{{{"a", 100}}, {{"a", 100}, {"b", 20}}}.verdict();
  CHECK(verdict.speed == Speed::slower);
  CHECK(verdict.whole.reasons.at(0).text.ends_with("more, in b"));
}

TEST_CASE("recorded runs of one program, dealt to two sides at random, are never slower") {
  RecordedRuns recorded;
  std::mt19937 random(1);
  for (const char* kind : {"old", "loaded"}) {
    std::vector<Work>& runs = recorded.runs.at(kind);
    int same = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::ranges::shuffle(runs, random);
      const Speed speed =
          judge_times(recorded.pairs, std::span(runs).first(3), std::span(runs).last(3), 1).speed;
      CHECK(speed != Speed::slower);
      same += speed == Speed::same ? 1 : 0;
    }
    CHECK(same > 0);
  }
}

TEST_CASE("three recorded runs find the edits that are known to be slow") {
  const RecordedRuns recorded;
  const TimeVerdict verdict =
      judge_times(recorded.pairs, std::span(recorded.runs.at("old")).first(3), recorded.runs.at("new"), 1);
  // By the times in tests/gpu/relaunched.txt, the first six are slow and the next five gain.
  for (std::size_t i = 0; i < 11; ++i) {
    CHECK(speed_in(verdict, recorded.pairs.pairs[i].label) == (i < 6 ? Speed::slower : Speed::faster));
  }
}
