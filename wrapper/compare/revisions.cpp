#include "compare/revisions.hpp"

#include "history/exported_build.hpp"

#include <numeric>

namespace kb {

namespace {

Contender built_at(const Commit& commit, const ExportedTree& tree, const Workload& workload,
                   const RaceOptions& options) {
  options.tell("building " + commit.label());
  const fs::path directory = exported_path(fs::current_path(), tree);
  try {
    build_exported(workload.build, directory, tree, commit);
  } catch (const Error& error) {
    throw Error("at {} {}", commit.short_id(), error.what());
  }
  return {"the command at " + commit.short_id(), workload.command, directory};
}

/// The old names of the slower rows. That of the whole is empty.
std::set<std::string> slower_work(const TimeVerdict& verdict) {
  std::set<std::string> names;
  for (const TimedRow& row : verdict.rows) {
    if (row.speed == Speed::slower) {
      names.insert(row.pair.old_name);
    }
  }
  if (verdict.whole.speed == Speed::slower) {
    names.emplace();
  }
  return names;
}

/// Gives the reasons the paths that their sources have in the checkout.
void leave_tree(TimeVerdict& verdict, const ExportedTree& tree) {
  for (TimedRow& row : verdict.rows) {
    for (Remark& reason : row.reasons) {
      if (const std::string path = reason.place.file.starts_with('/') ? tree.path_of(reason.place.file) : "";
          !path.empty()) {
        reason.place.file = path;
      }
    }
  }
}

} // namespace

TimeVerdict race_revision(const Workload& workload, const Commit& commit, const RaceOptions& options) {
  const ExportedTree tree(workload.repository);
  return race(built_at(commit, tree, workload, options), {"the command", workload.command}, options);
}

TimedBlame find_slow_commit(const Workload& workload, const Commit& good, const Commit& bad,
                            const RaceOptions& options) {
  require_ancestor(workload.repository, good, bad);
  const ExportedTree good_tree(workload.repository);
  const ExportedTree tree(workload.repository);
  const Contender before = built_at(good, good_tree, workload, options);
  TimedBlame blame{good, bad, race(before, built_at(bad, tree, workload, options), options)};
  if (blame.verdict.speed != Speed::slower) {
    throw Error("the command is not {}slower at {} than at {}; try an earlier --good, or a lower --threshold",
                blame.verdict.speed == Speed::unknown ? "surely " : "", bad.short_id(), good.short_id());
  }
  const std::set<std::string> sought = slower_work(blame.verdict);
  const std::vector<CommitFiles> line = workload.repository.commits_between(good.id, bad.id);
  std::vector<std::size_t> open(line.size() - 1);
  std::iota(open.begin(), open.end(), 0);
  std::map<std::size_t, std::string> skipped;
  while (!open.empty()) {
    const std::size_t middle = open[open.size() / 2];
    const Commit& commit = line[middle].commit;
    options.tell(count_of(std::ssize(open) + 1, "commit") + " left");
    try {
      TimeVerdict verdict = race(before, built_at(commit, tree, workload, options), options);
      if (verdict.speed == Speed::unknown) {
        throw Error("its time cannot be told");
      }
      const bool is_slow = std::ranges::any_of(
          slower_work(verdict), [&](const std::string& name) { return sought.contains(name); });
      const auto is_ruled_out = [&](std::size_t place) {
        return is_slow ? place >= middle : place <= middle;
      };
      std::erase_if(open, is_ruled_out);
      std::erase_if(skipped, [&](const auto& entry) { return is_ruled_out(entry.first); });
      if (is_slow) {
        blame.first_slow = commit;
        blame.verdict = std::move(verdict);
      }
    } catch (const Error& error) {
      const std::string_view message = error.what();
      skipped[middle] = message.substr(0, message.find('\n'));
      std::erase(open, middle);
    }
  }
  for (const auto& [place, reason] : skipped) {
    blame.skipped.push_back({line[place].commit, reason});
  }
  leave_tree(blame.verdict, tree);
  return blame;
}

} // namespace kb
