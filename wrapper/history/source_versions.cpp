#include "history/source_versions.hpp"

#include "sys/hash.hpp"

#include <algorithm>

namespace kb {

namespace {

/// Follows one unit from commit to commit.
class VersionTracker {
public:
  explicit VersionTracker(const CompileUnit& unit) : m_unit(&unit) {}

  const std::set<std::string>& borrowed() const { return m_borrowed; }

  /// It goes by names alone, because a new file of the same name may come earlier on the include path, and a
  /// folder may be a link.
  bool may_be_affected_by(const CommitFiles& commit) const {
    const auto is_watched = [&](const fs::path& file) { return m_names.contains(file.filename()); };
    return !m_version.problem.empty() || std::ranges::any_of(commit.files, is_watched);
  }

  /// Moves on to the commit at `place`, which `tree` has. Empty if its inputs are the same.
  std::optional<VersionStep> advance(const CommitRange& range, std::size_t place, const ExportedTree& tree) {
    VersionStep step{m_unit, std::exchange(m_version, {.place = place})};
    try {
      read_version(range.at(place), tree);
    } catch (const Error& error) {
      m_version.problem = exported_complaint(error, tree);
    }
    step.after = m_version;
    if (const std::string unseen = place == 0 ? "" : borrowed_among(range.commits[place - 1].files);
        !unseen.empty()) {
      step.after.problem = sprint(
          "it changes {}, which a replay takes from your checkout; give --build COMMAND", printable(unseen));
    }
    const bool is_known = step.before.problem.empty() && step.after.problem.empty();
    return is_known && step.before.key == step.after.key ? std::nullopt : std::optional(std::move(step));
  }

private:
  void read_version(const Commit& commit, const ExportedTree& tree) {
    const TrackedCompile& compile = m_unit->compile;
    m_names.clear();
    watch(compile.source);
    m_version.source = tree.repository().name_in(commit.id, compile.source);
    if (m_version.source.empty()) {
      for (const std::string& name : tree.repository().earlier_names(compile.source)) {
        watch(name);
      }
      return;
    }
    const Replayer replayer(exported_replay(compile.replay, tree, commit, m_version.source), compile.nvcc);
    const std::vector<std::string> files = replayer.list_inputs();
    const ExportedInputs inputs = exported_inputs(files, tree);
    m_borrowed.insert(inputs.borrowed.begin(), inputs.borrowed.end());
    for (const std::string& file : files) {
      watch(file);
    }
    Argv parts = replayer.source_command();
    parts.insert(parts.end(), {m_unit->model.arch, m_unit->model.variant, compile.source});
    for (const std::string& file : inputs.own) {
      watch(file);
      parts.insert(parts.end(), {file, file_hash(tree.root() / file)});
    }
    m_version.key = hash_hex(command_text(parts));
  }

  void watch(const fs::path& path) { m_names.insert(path.begin(), path.end()); }

  /// The first of `files` that the unit takes from the checkout, or that is the submodule of such a file.
  std::string borrowed_among(const std::vector<std::string>& files) const {
    const auto found = std::ranges::find_if(files, [&](const std::string& file) {
      const auto next = m_borrowed.lower_bound(file + "/");
      return m_borrowed.contains(file) || (next != m_borrowed.end() && next->starts_with(file + "/"));
    });
    return found == files.end() ? "" : *found;
  }

  const CompileUnit* m_unit;
  SourceVersion m_version;
  std::set<fs::path> m_names; ///< Each part of the path of each input.
  std::set<std::string> m_borrowed;
};

} // namespace

SourceVersions find_source_versions(const CodeSurvey& survey, const std::vector<CompileUnit>& units,
                                    std::span<const std::string> untracked) {
  const CommitRange& range = survey.range;
  const ExportedTree tree(survey.repository);
  std::vector<VersionTracker> trackers(units.begin(), units.end());
  SourceVersions versions;
  versions.steps.resize(range.commits.size());
  for (std::size_t place = 0; place <= range.commits.size(); ++place) {
    std::vector<VersionTracker*> affected;
    for (VersionTracker& tracker : trackers) {
      if (place == 0 || tracker.may_be_affected_by(range.commits[place - 1])) {
        affected.push_back(&tracker);
      }
    }
    if (affected.empty()) {
      continue;
    }
    survey.announce(sprint("[{}/{}] reading {}", place, range.commits.size(), range.at(place).label()));
    tree.switch_to(range.at(place), untracked);
    std::vector<std::optional<VersionStep>> steps(affected.size());
    parallel_for(affected.size(),
                 [&](std::size_t i) { steps[i] = affected[i]->advance(range, place, tree); });
    for (std::optional<VersionStep>& step : steps) {
      if (step && place > 0) {
        versions.steps[place - 1].push_back(std::move(*step));
      }
    }
  }
  for (const VersionTracker& tracker : trackers) {
    versions.borrowed.insert(tracker.borrowed().begin(), tracker.borrowed().end());
  }
  return versions;
}

} // namespace kb
