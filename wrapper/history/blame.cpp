#include "history/blame.hpp"

#include "sys/error.hpp"

#include <algorithm>

namespace kb {

namespace {

class Bisection {
public:
  Bisection(const Repository& repository, const Suspect& suspect, const BlameSearch& search)
      : m_repository(repository), m_suspect(suspect), m_search(search) {}

  std::optional<Blame> run() {
    m_blame.commits = std::ssize(m_repository.commits_between(m_search.good.id, m_search.bad.id));
    m_left = static_cast<std::size_t>(m_blame.commits);
    require_end(m_search.good, "--good");
    require_end(m_search.bad, "--bad");
    if (worsenings_at(m_search.bad).empty()) {
      m_with_warnings = true;
    }
    m_sought = worsenings_at(m_search.bad);
    if (m_sought.empty()) {
      return std::nullopt;
    }
    bisect(m_search.good, m_search.bad);
    while (enter_merge()) {
    }
    m_blame.start = m_search.good;
    m_blame.reasons = reasons_at(m_blame.first_bad);
    m_blame.before = std::move(m_studies.at(m_blame.last_good.id));
    m_blame.after = std::move(m_studies.at(m_blame.first_bad.id));
    return std::move(m_blame);
  }

private:
  bool is_skipped(const Commit& commit) const {
    return std::ranges::any_of(m_blame.skipped,
                               [&](const SkippedCommit& each) { return each.commit.id == commit.id; });
  }

  /// False if the commit cannot tell. None is built twice.
  bool try_commit(const Commit& commit) {
    if (m_studies.contains(commit.id) || is_skipped(commit)) {
      return !is_skipped(commit);
    }
    m_search.on_trial(commit, m_left);
    ++m_blame.trials;
    try {
      CommitTrial trial = m_search.run_trial(commit);
      m_studies.emplace(commit.id, std::move(trial.study));
      m_blame.borrowed.merge(trial.borrowed);
      if (trial.inputs) {
        m_inputs.merge(*trial.inputs);
      }
      return true;
    } catch (const Error& error) {
      m_blame.skipped.push_back({commit, error.what()});
      return false;
    }
  }

  void require_end(const Commit& commit, std::string_view option) {
    if (!try_commit(commit)) {
      throw Error("the search cannot end at {}: {}. Give another {}, or a --build COMMAND that builds it",
                  commit.label(), m_blame.skipped.back().reason, option);
    }
  }

  Worsenings worsenings_at(const Commit& commit) const {
    return worsenings(m_studies.at(m_search.good.id).kernel, m_studies.at(commit.id).kernel, m_suspect.kernel,
                      m_search.criterion, m_with_warnings);
  }

  /// What came and went again before the bad end is not what the user is after.
  std::vector<std::string> reasons_at(const Commit& commit) const {
    std::vector<std::string> reasons;
    for (const auto& [key, message] : worsenings_at(commit)) {
      if (m_sought.contains(key)) {
        reasons.push_back(message);
      }
    }
    return reasons;
  }

  bool touches_inputs(const CommitFiles& commit) const {
    const auto is_input = [&](const std::string& file) { return m_inputs.contains(file); };
    return m_inputs.empty() || std::ranges::any_of(commit.files, is_input);
  }

  /// The places in `line`, from `first` and before `last`, that are worth a trial. Each trial adds to the
  /// known inputs, so a header that was included only for a while is found too.
  std::vector<std::size_t> candidates(const std::vector<CommitFiles>& line, const Commit& good,
                                      std::size_t first, std::size_t last) const {
    std::vector<std::size_t> places;
    for (std::size_t i = first; i < last; ++i) {
      const Commit& commit = line[i].commit;
      // What it changed is known only against its own parent, and a skipped commit may be mended anywhere.
      const bool is_unknown =
          i == 0 ? commit.parents.empty() || commit.parents[0] != good.id : is_skipped(line[i - 1].commit);
      if (!is_skipped(commit) && (is_unknown || touches_inputs(line[i]))) {
        places.push_back(i);
      }
    }
    return places;
  }

  void bisect(const Commit& good, const Commit& bad) {
    const std::vector<CommitFiles> line = m_repository.commits_between(good.id, bad.id);
    std::size_t first = 0;
    std::size_t last = line.size() - 1;
    for (auto places = candidates(line, good, first, last); !places.empty();
         places = candidates(line, good, first, last)) {
      m_left = places.size() + 1;
      const std::size_t middle = places[places.size() / 2];
      if (!try_commit(line[middle].commit)) {
        continue;
      }
      if (reasons_at(line[middle].commit).empty()) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    m_left = 1;
    m_blame.first_bad = line[last].commit;
    m_blame.last_good = first == 0 ? good : line[first - 1].commit;
    for (std::size_t i = first; i < last; ++i) {
      if (is_skipped(line[i].commit)) {
        m_blame.also_possible.push_back(line[i].commit);
      }
    }
  }

  /// Goes on in the merged branch, if the kernel got worse there and not by the merge itself.
  bool enter_merge() {
    const Commit merge = m_blame.first_bad;
    if (merge.parents.size() != 2 || !m_blame.also_possible.empty()) {
      return false;
    }
    const std::string fork_id = m_repository.merge_base(merge.parents[0], merge.parents[1]);
    const Commit tip = m_repository.commit_named(merge.parents[1]);
    if (fork_id.empty() || !try_commit(tip) || reasons_at(tip).empty()) {
      return false;
    }
    const Commit fork = m_repository.commit_named(fork_id);
    if (!try_commit(fork) || !reasons_at(fork).empty()) {
      return false;
    }
    m_blame.merges.push_back(merge);
    bisect(fork, tip);
    return true;
  }

  const Repository& m_repository;
  const Suspect& m_suspect;
  const BlameSearch& m_search;
  Blame m_blame;
  std::map<std::string, KernelStudy> m_studies; ///< By commit.
  std::set<std::string> m_inputs;               ///< Of all trials so far; empty if they do not say.
  Worsenings m_sought;
  bool m_with_warnings = false; ///< Only where the gate has no error to give.
  std::size_t m_left = 0;
};

} // namespace

void require_ancestor(const Repository& repository, const Commit& good, const Commit& bad) {
  if (good.id == bad.id) {
    throw Error("the search would start and end at {}; give an earlier --good, or commit the change that "
                "made the kernel worse",
                good.label());
  }
  if (repository.merge_base(good.id, bad.id) != good.id) {
    repository.require_whole_history();
    throw Error(
        "{0} is not an ancestor of {1}; give as --good a commit that is, such as `git merge-base {0} {1}`",
        good.short_id(), bad.short_id());
  }
}

std::optional<Blame> find_blame(const Repository& repository, const Suspect& suspect,
                                const BlameSearch& search) {
  require_ancestor(repository, search.good, search.bad);
  return Bisection(repository, suspect, search).run();
}

} // namespace kb
