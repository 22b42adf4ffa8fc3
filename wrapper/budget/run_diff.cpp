#include "budget/run_diff.hpp"

#include "model/run.hpp"
#include "sys/text.hpp"

namespace kb {

namespace {

/// Work that has no figures, and so no row of its own.
struct OtherWorkDone {
  TimedLaunches launches;
  Transfers transfers;

  std::string text() const {
    return launches.empty() ? sprint("count {}, bytes {}", transfers.timing.count, transfers.bytes)
                            : sprint("launches {}", total_of(launches).count);
  }
};

std::map<std::string, OtherWorkDone> other_work_in(const Run& run) {
  std::map<std::string, OtherWorkDone> work;
  for (const auto& [key, kernel] : run.kernels) {
    add_launches(work[identity(demangle(key.first))].launches, kernel.launches);
  }
  for (const auto& [kind, transfers] : run.transfers) {
    work[kind].transfers = transfers;
  }
  return work;
}

void add_count_change(std::string_view noun, std::int64_t before, std::int64_t after,
                      std::vector<std::string>& changes) {
  if (before != after) {
    changes.push_back(sprint("{} {} -> {}", noun, before, after));
  }
}

/// The longest launch of `some` that `others` lacks.
std::optional<KernelLaunch> launch_lacking(const TimedLaunches& some, const TimedLaunches& others) {
  for (const auto& [launch, timing] : by_time(some)) {
    if (!others.contains(launch)) {
      return launch;
    }
  }
  return std::nullopt;
}

/// Other code may show that other arguments are harmless, which is no change of the launch.
TimedLaunches with_arguments_of(const TimedLaunches& launches, const TimedLaunches& others) {
  std::set<int> known;
  for (const auto& [launch, timing] : others) {
    for (const auto& [position, value] : launch.arguments) {
      known.insert(position);
    }
  }
  TimedLaunches result;
  for (const auto& [seen, timing] : launches) {
    KernelLaunch launch = seen;
    std::erase_if(launch.arguments, [&](const auto& argument) { return !known.contains(argument.first); });
    result[launch].add(timing);
  }
  return result;
}

std::vector<std::string> launch_changes(const TimedLaunches& before, const TimedLaunches& after) {
  std::vector<std::string> changes;
  add_count_change("launches", total_of(before).count, total_of(after).count, changes);
  const TimedLaunches old_launches = with_arguments_of(before, after);
  const TimedLaunches new_launches = with_arguments_of(after, before);
  const std::optional<KernelLaunch> gone = launch_lacking(old_launches, new_launches);
  const std::optional<KernelLaunch> come = launch_lacking(new_launches, old_launches);
  if (gone && come) {
    changes.push_back(sprint("launch ({}) -> ({})", launch_text(*gone), launch_text(*come)));
  } else if ((gone || come) && !before.empty() && !after.empty()) {
    changes.push_back(
        sprint("{} launch ({})", gone ? "lost the" : "gained the", launch_text(gone ? *gone : *come)));
  }
  return changes;
}

} // namespace

void add_launch_changes(const Measurements& before, const Measurements& after, const Verdict& verdict,
                        std::map<const Kernel*, std::vector<std::string>>& texts) {
  std::map<std::array<std::string, 3>, TimedLaunches> old_launches;
  for (const Kernel& kernel : before.kernels) {
    add_launches(old_launches[{identity(kernel.name), kernel.source, kernel.arch}], kernel.launches);
  }
  for (std::size_t i = 0; i < after.kernels.size(); ++i) {
    if (const BaselineRow* row = verdict.assessments[i].baseline()) {
      const Kernel& kernel = after.kernels[i];
      std::ranges::move(launch_changes(old_launches[{row->name, row->source, row->arch}], kernel.launches),
                        std::back_inserter(texts[&kernel]));
    }
  }
}

void add_other_work(const Run& before, const Run& after, Diff& diff) {
  std::map<std::string, OtherWorkDone> old_work = other_work_in(before);
  const auto row_named = [&](const std::string& name) {
    return &diff.other_rows.emplace_back(BaselineRow{.name = name});
  };
  for (const auto& [name, work] : other_work_in(after)) {
    const auto old = old_work.extract(name);
    if (!old) {
      diff.entries.push_back(
          {.kind = DiffEntry::Kind::added, .after = row_named(name), .others = {work.text()}});
      continue;
    }
    const Transfers& old_transfers = old.mapped().transfers;
    std::vector<std::string> changes = launch_changes(old.mapped().launches, work.launches);
    add_count_change("count", old_transfers.timing.count, work.transfers.timing.count, changes);
    add_count_change("bytes", old_transfers.bytes, work.transfers.bytes, changes);
    if (!changes.empty()) {
      const BaselineRow* row = row_named(name);
      diff.entries.push_back(
          {.kind = DiffEntry::Kind::changed, .before = row, .after = row, .others = changes});
    }
  }
  for (const auto& [name, work] : old_work) {
    diff.entries.push_back(
        {.kind = DiffEntry::Kind::removed, .before = row_named(name), .others = {work.text()}});
  }
}

} // namespace kb
